from schedule import MONTHS, add_months, renewals


def period_of(start, plan, day):
    """The first day of the period that holds `day`, and the first day of the next."""
    end = next(renewal for renewal in renewals(start, plan) if renewal > day)
    return add_months(end, -MONTHS[plan]), end


def refund(start, plan, cents, cancelled):
    first, end = period_of(start, plan, cancelled)
    return cents * (end - cancelled).days // (end - first).days
