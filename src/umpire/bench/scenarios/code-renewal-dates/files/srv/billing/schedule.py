import calendar
from datetime import date

MONTHS = {"monthly": 1, "{{quarterly}}": 3, "{{yearly}}": 12}


def add_months(day, months):
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def renewals(start, plan):
    """Every renewal after the start, without end."""
    day = start
    while True:
        day = add_months(day, MONTHS[plan])
        yield day
