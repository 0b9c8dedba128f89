// Prints the outcome of each expression exactly, in the form that outcomes.py gives for usqlpy.
using System;
using System.Collections;
using System.Globalization;
using System.Linq;

static partial class Program
{
    static string TypeName(Type type)
    {
        if (type.IsArray) return TypeName(type.GetElementType()) + "[]";
        var arguments = type.GetGenericArguments().Select(TypeName);
        return type.Name.Split('`')[0] + (type.IsGenericType ? "<" + string.Join(",", arguments) + ">" : "");
    }

    static string Show(object value)
    {
        if (value == null) return "null";
        if (value is string) return "\"" + string.Concat(((string)value).Select(c => c < 32 || c > 126 ? "\\u" + ((int)c).ToString("x4") : c.ToString())) + "\"";
        if (value is char || value is Enum) return Convert.ToInt64(value).ToString();
        if (value is float) return Show((double)(float)value);
        if (value is double) return double.IsNaN((double)value) ? "NaN" : "bits " + BitConverter.DoubleToInt64Bits((double)value == 0 ? 0 : (double)value).ToString("x16");
        if (value is DateTime) return ((DateTime)value).Ticks + "/" + (int)((DateTime)value).Kind;
        if (value is DateTimeOffset) return Show(((DateTimeOffset)value).ToString("o"));
        if (value is TimeSpan) return ((TimeSpan)value).Ticks.ToString();
        var type = value.GetType();
        if (type.IsPrimitive || value is decimal || value is Guid) return value.ToString();
        if (type.Name.StartsWith("Tuple") || type.Name.StartsWith("KeyValuePair"))
            return "(" + string.Join(", ", type.GetProperties().OrderBy(each => each.Name).Select(each => Show(each.GetValue(value)))) + ")";
        if (value is IEnumerable) return "[" + string.Join(", ", ((IEnumerable)value).Cast<object>().Take(50).Select(Show)) + "]";
        return Show(value.ToString());
    }

    static void Run<T>(int expression, Func<T> row)
    {
        string outcome;
        try { outcome = Show(row()); }
        catch (Exception error) { outcome = "!" + error.GetType().Name; }
        Console.WriteLine(expression + "\t" + TypeName(typeof(T)) + "\t" + outcome);
    }

    static void Main()
    {
        CultureInfo.CurrentCulture = CultureInfo.CurrentUICulture = new CultureInfo("en-US");
        foreach (var method in typeof(Program).GetMethods().Where(each => each.Name.StartsWith("Rows")))
            method.Invoke(null, null);
    }
}
