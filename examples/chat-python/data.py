"""The app's own data: each user's documents, which one is open, and the chat."""

import sqlite3
from contextlib import closing
from typing import Any


def query(sql: str, *values: str | None) -> list[dict[str, Any]]:
    with closing(sqlite3.connect("chat.db", isolation_level=None)) as db:
        db.row_factory = sqlite3.Row
        return [dict(row) for row in db.execute(sql, values)]


query("CREATE TABLE IF NOT EXISTS documents (user TEXT, name TEXT, text TEXT, open INTEGER, PRIMARY KEY (user, name))")
query("CREATE TABLE IF NOT EXISTS messages (user TEXT, role TEXT, content TEXT)")


def documents(user: str) -> list[dict[str, Any]]:
    query("INSERT OR IGNORE INTO documents VALUES (?, 'letter', 'dear madam', 1), (?, 'notes', 'buy milk', 0)", user, user)
    return query("SELECT name, text, open FROM documents WHERE user = ? ORDER BY name", user)


def open_document(user: str) -> str:
    return next((document["name"] for document in documents(user) if document["open"]), "")


def text_of(user: str, name: str) -> str:
    return next((document["text"] for document in documents(user) if document["name"] == name), "")


def show(user: str, name: str) -> None:
    query("UPDATE documents SET open = (name = ?) WHERE user = ?", name, user)


def save(user: str, name: str, text: str, was: str | None = None) -> bool:
    """Given was, it saves only if the document still has that text. It reports whether it saved."""
    return bool(query("UPDATE documents SET text = ? WHERE user = ? AND name = ? AND text = coalesce(?, text) RETURNING 1", text, user, name, was))


def messages(user: str) -> list[dict[str, Any]]:
    return query("SELECT role, content FROM messages WHERE user = ? ORDER BY rowid", user)


def say(user: str, role: str, content: str) -> None:
    query("INSERT INTO messages VALUES (?, ?, ?)", user, role, content)
