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

    def posts(self, author=None, after=(None, None), limit=-1):
        rows = self._db.execute(
            """SELECT * FROM posts WHERE (:author IS NULL OR author = :author)
               AND (:time IS NULL OR posted_at < :time OR (posted_at = :time AND id > :id))
               ORDER BY posted_at DESC, id LIMIT :limit""",
            {"author": author, "time": after[0], "id": after[1], "limit": limit},
        )
        return [dict(row) for row in rows]
