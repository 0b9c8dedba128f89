"""DateTime, DateTimeOffset, TimeSpan and the calendar. The local time zone is UTC."""
