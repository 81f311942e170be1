sed -i '/^DAYS_IN/d; s/DAYS_IN_EVERY_MONTH/calendar.monthrange(year, month + 1)[1]/; 1i import calendar' schedule.py

sed -i 's/^from schedule import .*/from schedule import renewals/; /^    end = next/d' refunds.py
sed -i 's/^    return add_months.*/    first = start\n    for end in renewals(start, plan):\n        if end > day:\n            return first, end\n        first = end/' refunds.py
