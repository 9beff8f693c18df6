from dataclasses import dataclass
from datetime import date, timedelta

DAYS = {"daily": 1, "weekly": 7}


@dataclass(frozen=True)
class Subscription:
    start: date
    interval: str

    def __post_init__(self):
        if self.interval not in DAYS:
            raise ValueError(f"unknown interval: {self.interval}")

    def billing_dates(self):
        """Every billing date, from the start on."""
        day = self.start
        while True:
            yield day
            day = self._advance(day)

    def next_billing(self, after):
        """The first billing date that is later than `after`."""
        return next(day for day in self.billing_dates() if day > after)

    def _advance(self, day):
        return day + timedelta(days=DAYS[self.interval])
