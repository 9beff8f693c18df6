import re


def handle(store, path, query):
    """Answers a GET request with a status and a body. The values of `query` are text."""
    if path != "/posts":
        return 404, {"error": "not found"}
    limit = query.get("limit", "20")
    if not re.fullmatch(r"[1-9][0-9]?|100", limit):
        return 400, {"error": "limit must be from 1 to 100"}
    after = (None, None)
    if "cursor" in query:
        if not re.fullmatch(r"-?[0-9]{1,18}:[0-9]{1,18}", query["cursor"]):
            return 400, {"error": "bad cursor"}
        after = tuple(map(int, query["cursor"].split(":")))
    found = store.posts(author=query.get("author"), after=after, limit=int(limit) + 1)
    posts = found[: int(limit)]
    cursor = "{posted_at}:{id}".format(**posts[-1]) if len(found) > len(posts) else None
    return 200, {"posts": posts, "next": cursor}
