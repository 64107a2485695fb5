// The app's own data: each user's documents, which one is open, and the chat.
import { DatabaseSync } from "node:sqlite";

const db = new DatabaseSync("chat.db");
db.exec(`
  CREATE TABLE IF NOT EXISTS documents (user TEXT, name TEXT, text TEXT, open INTEGER, PRIMARY KEY (user, name));
  CREATE TABLE IF NOT EXISTS messages (user TEXT, role TEXT, content TEXT)`);

export type Document = { name: string; text: string; open: number };
export type Message = { role: "user" | "assistant"; content: string };

export function documents(user: string): Document[] {
  db.prepare("INSERT OR IGNORE INTO documents VALUES (:user, 'letter', 'dear madam', 1), (:user, 'notes', 'buy milk', 0)").run({ user });
  return db.prepare("SELECT name, text, open FROM documents WHERE user = ? ORDER BY name").all(user) as Document[];
}

export const openDocument = (user: string) => documents(user).find(({ open }) => open)?.name ?? "";
export const textOf = (user: string, name: string) => documents(user).find((document) => document.name === name)?.text ?? "";
export const show = (user: string, name: string) => db.prepare("UPDATE documents SET open = (name = ?) WHERE user = ?").run(name, user);

/** Given `was`, it saves only if the document still has that text. It reports whether it saved. */
export function save(user: string, name: string, text: string, was: string | null = null): boolean {
  return db.prepare("UPDATE documents SET text = ? WHERE user = ? AND name = ? AND text = coalesce(?, text)").run(text, user, name, was).changes > 0;
}

export const messages = (user: string) => db.prepare("SELECT role, content FROM messages WHERE user = ? ORDER BY rowid").all(user) as Message[];
export const say = (user: string, role: Message["role"], content: string) => db.prepare("INSERT INTO messages VALUES (?, ?, ?)").run(user, role, content);
