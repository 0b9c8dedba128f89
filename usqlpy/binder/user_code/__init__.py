"""The user's own code: assemblies and resources, and the expressions that go to the C# compiler."""
