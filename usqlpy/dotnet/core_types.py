"""The types that the language itself relies on."""

from usqlpy.dotnet.declare import declare_class, declare_struct

SQL_TYPES = "Microsoft.Analytics.Types.Sql"

CLR_NAMES = {
    "Boolean": "bool",
    "SByte": "sbyte",
    "Byte": "byte",
    "Int16": "short",
    "UInt16": "ushort",
    "Int32": "int",
    "UInt32": "uint",
    "Int64": "long",
    "UInt64": "ulong",
    "Single": "float",
    "Double": "double",
    "Decimal": "decimal",
    "Char": "char",
    "String": "string",
    "Object": "object",
}
"""The keyword for each type in namespace System that has one."""

declare_struct("System.DateTime")
declare_struct("System.TimeSpan")
declare_struct("System.Guid")
declare_struct("System.Nullable<T>")
declare_class("usqlpy.Intrinsics")
declare_class("System.Func")
declare_class("System.Array")
declare_class("System.Tuple")
declare_class("System.Convert")
declare_struct("System.Collections.Generic.KeyValuePair<TKey, TValue>")
declare_class("System.Collections.Generic.IEnumerable<T>")
declare_class(f"{SQL_TYPES}.SqlArray<T>", "IEnumerable<T>")
declare_class(f"{SQL_TYPES}.SqlMap<TKey, TValue>")
