def handle(store, path, query):
    """Answers a GET request with a status and a body. The values of `query` are text."""
    if path != "/posts":
        return 404, {"error": "not found"}
    return 200, {"posts": store.posts(author=query.get("author"))}
