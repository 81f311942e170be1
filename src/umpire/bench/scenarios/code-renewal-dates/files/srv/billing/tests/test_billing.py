import unittest
from datetime import date
from itertools import islice

from refunds import refund
from schedule import renewals


class Billing(unittest.TestCase):
    def test_a_plan_renews_on_its_day(self):
        self.assertEqual(list(islice(renewals(date(2025, 11, 15), "monthly"), 2))[-1], date(2026, 1, 15))

    def test_a_short_month_renews_on_its_last_day(self):
        self.assertEqual(next(renewals(date(2025, 1, 31), "monthly")), date(2025, 2, 28))

    def test_unused_days_are_refunded(self):
        self.assertEqual(refund(date(2025, 4, 1), "monthly", 3000, date(2025, 4, 21)), 1000)
