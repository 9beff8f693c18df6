import sqlite3


class Store:
    def __init__(self):
        self._db = sqlite3.connect(":memory:")
        self._db.row_factory = sqlite3.Row
        self._db.execute("CREATE TABLE posts (id INTEGER PRIMARY KEY AUTOINCREMENT, author TEXT, posted_at INTEGER)")

    def add(self, author, posted_at):
        """`posted_at` is in whole seconds. Imported posts keep their original time."""
        return self._db.execute("INSERT INTO posts VALUES (NULL, ?, ?)", (author, posted_at)).lastrowid

    def delete(self, post_id):
        self._db.execute("DELETE FROM posts WHERE id = ?", (post_id,))

    def posts(self, author=None):
        rows = self._db.execute(
            "SELECT * FROM posts WHERE (:author IS NULL OR author = :author) ORDER BY posted_at DESC, id",
            {"author": author},
        )
        return [dict(row) for row in rows]
