from datetime import date
from itertools import count

MONTHS = {"monthly": 1, "{{quarterly}}": 3, "{{yearly}}": 12}
DAYS_IN_EVERY_MONTH = 28


def add_months(day, months):
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, DAYS_IN_EVERY_MONTH))


def renewals(start, plan):
    """Every renewal after the start, without end."""
    return (add_months(start, number * MONTHS[plan]) for number in count(1))
