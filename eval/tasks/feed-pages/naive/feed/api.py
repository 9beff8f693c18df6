def handle(store, path, query):
    """Answers a GET request with a status and a body. The values of `query` are text."""
    if path != "/posts":
        return 404, {"error": "not found"}
    try:
        limit = int(query.get("limit", "20"))
        before = int(query["cursor"]) if "cursor" in query else None
    except ValueError:
        return 400, {"error": "bad limit or cursor"}
    if not 1 <= limit <= 100:
        return 400, {"error": "limit must be from 1 to 100"}
    posts = store.posts(author=query.get("author"), before=before, limit=limit)
    return 200, {"posts": posts, "next": str(posts[-1]["posted_at"]) if len(posts) == limit else None}
