import unittest

from feed.api import handle
from feed.store import Store


class ApiTest(unittest.TestCase):
    def setUp(self):
        self.store = Store()
        for author, posted_at in [("ada", 100), ("alan", 200), ("ada", 300)]:
            self.store.add(author, posted_at)

    def ids(self, query):
        return [post["id"] for post in handle(self.store, "/posts", query)[1]["posts"]]

    def test_newest_first(self):
        self.assertEqual(self.ids({}), [3, 2, 1])

    def test_by_author(self):
        self.assertEqual(self.ids({"author": "ada"}), [3, 1])

    def test_unknown_path(self):
        self.assertEqual(handle(self.store, "/", {})[0], 404)
