"""Settings, keys, quotas and the doctor."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from webmagic.api.base import LazyModule, WebBase
from webmagic.errors import Code, WebError, hide_traceback

if TYPE_CHECKING:
    import pandas as pd

else:
    pd = LazyModule("pandas")


class AdminMethods(WebBase):
    @hide_traceback
    def settings(self) -> pd.DataFrame:
        """Show each setting and where its value came from. Secrets are never shown."""
        from webmagic.diagnostics.settings_table import settings_frame

        return settings_frame(self.session.home)

    @hide_traceback
    def configure(self, mapping: Mapping[str, Any]) -> None:
        """Save settings by dotted name, for every kernel on this home. None forgets one."""
        if not isinstance(mapping, Mapping):
            fix = 'Try configure({"search.provider": "exa"}).'
            raise WebError(Code.INVALID_INPUT, "configure takes a dict of settings.", fix)
        self.session.home.settings_files.save(mapping)

    @hide_traceback
    def set_key(self, provider: str, key: str | None = None) -> None:
        """Save a key in the vault, or the custom proxy's address under "proxy".

        Leave `key` out for a hidden prompt, so that it never enters the notebook.
        """
        from webmagic.diagnostics.key_entry import set_key

        set_key(self.session.home, provider, key)

    @hide_traceback
    def delete_key(self, provider: str) -> None:
        """Remove a key from the vault."""
        from webmagic.diagnostics.key_entry import delete_key

        delete_key(self.session.home, provider)

    @hide_traceback
    def quota(self) -> pd.DataFrame:
        """Ask the paid providers what quota is left."""
        from webmagic.diagnostics.quota import quota_frame

        return quota_frame(self.session)

    @hide_traceback
    def doctor(self, *, paid: bool = False) -> pd.DataFrame:
        """Check the settings and the store, and probe each free provider (and paid, if asked).

        The table is safe to paste into a bug report.
        """
        from webmagic.diagnostics.doctor import doctor

        return doctor(self.session, paid=paid)
