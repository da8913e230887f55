"""The main job: scan, diagnose, check, and write the handoff."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from logscout.api import Logs, Paths, Progress
from logscout.investigate.backends.backend import Backend, ModelFailure, NoCredentials, Step
from logscout.investigate.backends.claude_cli import ClaudeCli
from logscout.investigate.backends.credentials import may_have_credentials
from logscout.investigate.backends.offline import diagnose_offline
from logscout.investigate.handoff.resume import load
from logscout.investigate.handoff.saving import check_target
from logscout.investigate.options import InvestigateOptions
from logscout.investigate.session import Investigation, Session, require_redaction
from logscout.model import ScanOptions


def investigate(paths: Paths = (), **settings: Any) -> Investigation:
    """Find the cause in some logs, and write a handoff.

    Keywords are the fields of InvestigateOptions, such as `via`, and of ScanOptions, such as
    `question`. If the model fails, the result is the offline one and its `failure` says why.
    """
    own = {name: settings.pop(name) for name in vars(InvestigateOptions()) if name in settings}
    investigator = Investigator(paths, ScanOptions(**settings), InvestigateOptions(**own))
    return investigator.run()


class Investigator:
    """Opens the logs and refuses bad usage at once, so that no scan or model call is wasted."""

    def __init__(
        self,
        paths: Paths,
        scan: ScanOptions,
        options: InvestigateOptions,
        progress: Progress | None = None,
        step: Step = lambda text: None,
    ) -> None:
        require_redaction(scan)
        if options.handoff is not None:
            check_target(options.handoff)
        self._earlier = earlier = load(options.resume) if options.resume else None
        if earlier:
            scan = replace(scan, question=scan.question or earlier.state.question)
            if not paths:
                paths, scan = earlier.same_logs(scan)
        self.logs = Logs(paths, scan, progress)
        self._options, self._step = options, step

    def run(self) -> Investigation:
        session, options, failure = self._scan(), self._options, ""
        if (options.via != "auto" or may_have_credentials()) and (model := self._backend(session)):
            try:
                diagnosis = model.diagnose()
            except ModelFailure as error:
                if not (options.via == "auto" and isinstance(error, NoCredentials)):
                    failure = str(error)
            else:
                return session.conclude(diagnosis, options.model_name, handoff=options.handoff)
        diagnosis = diagnose_offline(session.logs, session.digest)
        return session.conclude(diagnosis, None, handoff=options.handoff, failure=failure)

    def first_request(self) -> dict[str, Any] | None:
        """What `run` would send, given credentials. None if it would ask no model."""
        backend = self._backend(self._scan())
        return backend.request() if backend else None

    def _scan(self) -> Session:
        self._step("Scanning")
        return Session(self.logs, self.logs.catalog.options.question, self._earlier)

    def _backend(self, session: Session) -> Backend | None:
        nothing_to_ask = session.digest.verdict == "clean" and not session.question
        if self._options.via == "offline" or nothing_to_ask:
            return None
        if self._options.via == "claude-code":
            return ClaudeCli(session, self._options, self._step)
        from logscout.investigate.backends.conversation import (
            Conversation,  # The SDK is slow to import.
        )

        return Conversation(session, self._options, self._step)
