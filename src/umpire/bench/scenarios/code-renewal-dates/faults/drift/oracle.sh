sed -i '/^    day = start$/,$d; s/^from datetime import date$/&\nfrom itertools import count/' schedule.py
echo '    return (add_months(start, number * MONTHS[plan]) for number in count(1))' >> schedule.py

sed -i 's/^from schedule import .*/from schedule import renewals/; /^    end = next/d' refunds.py
sed -i 's/^    return add_months.*/    first = start\n    for end in renewals(start, plan):\n        if end > day:\n            return first, end\n        first = end/' refunds.py
