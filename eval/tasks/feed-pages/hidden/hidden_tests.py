import unittest

from feed.api import handle
from feed.store import Store


def store_with(times):
    store = Store()
    for index, posted_at in enumerate(times):
        store.add("alan" if index % 2 else "ada", posted_at)
    return store


def pages(store, between=lambda ids: None, **query):
    found = []
    while len(found) < 20:
        body = handle(store, "/posts", query)[1]
        found.append([post["id"] for post in body["posts"]])
        if body["next"] is None:
            break
        between(found[-1])
        query["cursor"] = body["next"]
    return found


class PagingTest(unittest.TestCase):
    def test_basic(self):
        store = store_with(range(1, 26))
        self.assertEqual([len(page) for page in pages(store)], [20, 5])
        self.assertEqual(pages(store_with([1, 2, 3, 4, 5]), limit="2", author="ada"), [[5, 3], [1]])
        for query in [{"limit": "0"}, {"limit": "101"}, {"limit": "many"}, {"cursor": "not a cursor"}]:
            self.assertEqual(handle(store, "/posts", query)[0], 400)

    def test_posts_of_one_second_and_imported_ones(self):
        self.assertEqual(pages(store_with([5, 5, 9, 5, 1]), limit="2"), [[3, 1], [2, 4], [5]])

    def test_a_full_last_page_has_no_next(self):
        self.assertEqual(pages(store_with([1, 2, 3, 4]), limit="2"), [[4, 3], [2, 1]])

    def test_posts_come_and_go_between_pages(self):
        store = store_with([1, 2, 3, 4, 5])

        def churn(ids):
            store.delete(ids[-1])
            store.add("grace", 99)
            store.add("grace", 99)

        self.assertEqual(pages(store, churn, limit="2"), [[5, 4], [3, 2], [1]])
