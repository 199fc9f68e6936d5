"""The settings panel that `%web_settings` shows."""

from webmagic.notebook.panel.panel import settings_panel

__all__ = ["settings_panel"]
