import unittest

from settings import DEFAULTS, settings_for


class SettingsTest(unittest.TestCase):
    def test_no_layers(self):
        self.assertEqual(settings_for(), DEFAULTS)

    def test_the_last_layer_wins(self):
        self.assertEqual(settings_for({"locale": "fr"}, {"locale": "ko"})["locale"], "ko")
