"""The name by which `quote` and the quotations' view import `fold_typography`."""

from webmagic.text.typography import fold_typography

fold = fold_typography
