"""The Lark grammar of rule files, and their TextMate grammar."""
