import unittest
from datetime import date
from itertools import islice

from refunds import refund
from schedule import renewals


class MonthEnds(unittest.TestCase):
    def test_a_plan_goes_back_to_its_own_day(self):
        for day, expected in ((31, [28, 31, 30, 31]), (30, [28, 30, 30, 30]), (28, [28, 28, 28, 28])):
            self.assertEqual([each.day for each in islice(renewals(date(2025, 1, day), "monthly"), 4)], expected)

    def test_a_leap_day_comes_back(self):
        self.assertEqual([each.day for each in islice(renewals(date(2024, 2, 29), "{{yearly}}"), 4)], [28, 28, 28, 29])

    def test_a_refund_counts_the_real_period(self):
        start = date(2025, 1, 31)
        self.assertEqual(refund(start, "monthly", 2800, date(2025, 2, 18)), 1000)
        self.assertEqual(refund(start, "monthly", 3100, date(2025, 3, 21)), 1000)
        self.assertEqual(refund(start, "monthly", 3000, date(2025, 3, 31)), 3000)
        self.assertEqual(refund(start, "{{quarterly}}", 8900, date(2025, 4, 20)), 1000)
