import unittest
from datetime import date
from itertools import islice

from billing import Subscription


def dates(start, count):
    return [day.isoformat() for day in islice(Subscription(start, "monthly").billing_dates(), count)]


class MonthlyTest(unittest.TestCase):
    def test_basic(self):
        self.assertEqual(dates(date(2023, 11, 15), 3), ["2023-11-15", "2023-12-15", "2024-01-15"])
        self.assertEqual(dates(date(2023, 1, 31), 2), ["2023-01-31", "2023-02-28"])

    def test_the_day_comes_back_after_a_short_month(self):
        self.assertEqual(dates(date(2024, 1, 31), 4), ["2024-01-31", "2024-02-29", "2024-03-31", "2024-04-30"])

    def test_the_end_of_a_short_month_is_an_ordinary_day(self):
        self.assertEqual(dates(date(2023, 4, 30), 2), ["2023-04-30", "2023-05-30"])

    def test_years_later(self):
        monthly = Subscription(date(2020, 2, 29), "monthly")
        self.assertEqual(monthly.next_billing(date(2023, 2, 28)), date(2023, 3, 29))
