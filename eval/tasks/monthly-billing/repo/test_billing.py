import unittest
from datetime import date

from billing import Subscription


class BillingTest(unittest.TestCase):
    def test_weekly(self):
        weekly = Subscription(date(2024, 1, 1), "weekly")
        self.assertEqual(weekly.next_billing(date(2024, 1, 8)), date(2024, 1, 15))

    def test_unknown_interval(self):
        with self.assertRaises(ValueError):
            Subscription(date(2024, 1, 1), "hourly")
