"""Courses of exercises.

`courses` reads a course's folder and `copying` hands one out. `sandbox` runs a script away from the student's files,
`answers` compares what it wrote with what was expected, and `marking` makes a verdict of the two. `building` is the
teacher's step. The course that comes with usqlpy is the data in `course/`.
"""
