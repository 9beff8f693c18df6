import unittest

from settings import settings_for


class MergeTest(unittest.TestCase):
    def test_basic(self):
        mail = settings_for({"mail": {"smtp": {"port": 25}}}, {"mail": {"copy_to": ["ops"]}})["mail"]
        self.assertEqual(mail, {"retries": 3, "copy_to": ["ops"], "smtp": {"port": 25, "tls": True}})

    def test_empty_values_replace_too(self):
        mail = {"retries": 0, "copy_to": [], "smtp": {"port": None, "tls": False}}
        self.assertEqual(settings_for({"mail": mail})["mail"], mail)

    def test_a_section_and_a_value_replace_each_other(self):
        self.assertEqual(settings_for({"limits": None}, {"limits": {"disk": 1}})["limits"], {"disk": 1})

    def test_a_tenant_does_not_change_its_plan(self):
        plan = {"branding": {"colour": "blue"}}
        settings_for(plan, {"branding": {"colour": "red"}})
        self.assertEqual(plan, {"branding": {"colour": "blue"}})

    def test_a_caller_changes_neither_the_defaults_nor_a_layer(self):
        plan = {"mail": {"copy_to": ["ops"]}}
        settings = settings_for(plan)
        settings["mail"]["copy_to"].append("me")
        settings["limits"]["users"] = 0
        self.assertEqual(plan, {"mail": {"copy_to": ["ops"]}})
        self.assertEqual(settings_for()["limits"], {"users": 10})
