"""The widgets of the learning page."""

from functools import partial
from typing import Any

from nicegui import ui

from mcrl_torch.playground import sentences, widgets
from mcrl_torch.playground.board import bare_board, boards, svg
from mcrl_torch.playground.charts import metrics_of, seeds_chart
from mcrl_torch.playground.choices import AGENTS, BRUSHES, PROBLEMS, SLIDERS, LearningSetup
from mcrl_torch.playground.learning import Learning, learn
from mcrl_torch.playground.widgets import box, button
from mcrl_torch.playground.worker import Work
from mcrl_torch.training.trace import Trace

SEEDS, EPISODE = "All seeds", "One episode"
CLICKED_CELL = "(e) => { const g = e.target.closest('[data-cell]'); g && emit(g.dataset.cell) }"
CLICKED_SEED = "(e) => e.target.dataset.seed && emit(e.target.dataset.seed)"
KEY = (
    "Darker is better. Red marks an action that is not optimal. "
    "? marks a value that was not learned, or a cell that cannot be reached. "
    "A black frame is a start. Point at a cell to see its numbers."
)


class LearningPage(widgets.Page):
    """32 seeds of one agent, beside the exact answer."""

    def __init__(self) -> None:
        super().__init__("Learning")
        self.view: Learning | None = None
        self.phase: int | None = None  # None always shows the newest
        self.seed, self.brush, self.tab = 0, "#", SEEDS
        self.trace, self.episode = Trace(), 0
        self.shown_problem = ""  # just after a change, the old grid can still be clicked
        with self.body:
            self._add_boards()
            self._add_details()
        self.body.visible = False
        self._open(LearningSetup.of("gridworld"))

    def draw(self, work: Work) -> None:
        self.message.text = sentences.advice(work.error)
        self.shown_problem = self.setup.problem
        self.view = None if work.error else work.view
        self.command.text = str(self.view.command) if self.view else ""
        self.body.visible = True
        self.body.classes(replace="body failed" if work.error else "body")
        if self.view:
            self._show()
        else:
            self.learned.content = svg(bare_board(self.setup.rows)) if self.setup.rows else ""
            self.learned_title.text = "Your maze" if self.setup.rows else "Nothing to show"

    def _open(self, setup: LearningSetup) -> None:
        """Start again with another problem or agent, which may have other controls."""
        self.phase = None
        self._choose(setup)
        with self.controls.clear():
            titles = {name: problem.title for name, problem in PROBLEMS.items()}
            widgets.menu(
                "Problem", titles, setup.problem, lambda x: self._open(LearningSetup.of(x))
            )
            widgets.menu(
                "Agent", AGENTS, setup.agent, lambda x: self._open(self.setup.with_agent(x))
            )
            for key, value in setup.sliders().items():
                widgets.labelled_slider(SLIDERS[key], value, partial(self._move, key))
            is_editable = PROBLEMS[setup.problem].is_editable
            if is_editable:
                ui.label("Click a cell to make it a:")
                widgets.toggle(BRUSHES, self.brush, partial(setattr, self, "brush")).props("spread")
                ui.label("Click it again to make it floor.").classes("hint")
            else:
                ui.label("The cells of this problem cannot be changed.").classes("hint")
            button(
                "Reset everything",
                lambda: self._open(LearningSetup.of(setup.problem)),
                "restart_alt",
            )
        self.pair.classes(replace="pair editable" if is_editable else "pair")

    def _add_boards(self) -> None:
        with box("strip result"):
            self.phase_title = ui.label().classes("title phase")
            self.phases = widgets.time_slider("Phase", self._go_to_phase)
            self.headline = ui.label().classes("headline")
        with box("pair") as self.pair:
            with box("card"):
                self.learned_title = ui.label().classes("title")
                self.learned = ui.html(sanitize=False).classes("board learned")  # `svg` escapes
            with box("card result"):
                self.exact_title = ui.label().classes("title")
                self.exact = ui.html(sanitize=False).classes("board exact")
        self.pair.on("click", self._paint, js_handler=CLICKED_CELL)
        ui.label(KEY).classes("hint result")

    def _add_details(self) -> None:
        with box("card details result"):
            with box("strip"):
                widgets.toggle([SEEDS, EPISODE], SEEDS, self._go_to_tab)
                about = "Each seed learns alone, with its own random numbers. Green is optimal."
                about += " Click one to see it. Its curve is orange."
                ui.label("Seed").classes("term").tooltip(about)
                self.seeds = ui.html(sanitize=False).classes("seeds")
                self.seeds.on("click", self._go_to_seed, js_handler=CLICKED_SEED)
            with box("charts") as self.charts:
                self.curves = [ui.echart({}), ui.echart({})]
            with box("episode") as self.stepper:
                with box("strip"):
                    self.step_title = ui.label().classes("title step")
                    self.steps = widgets.time_slider("Step", self._go_to_step)
                    button("Next episode", lambda: self._show(self.episode + 1), "skip_next")
                self.sums = box("sums")
                self.episode_notes = ui.label().classes("hint")
        self.notes = ui.label().classes("hint result")

    def _choose(self, setup: LearningSetup) -> None:
        self.setup = setup
        self.worker.start(lambda work: learn(setup.command(), work))

    def _move(self, key: str, value: Any) -> None:
        self._choose(self.setup.with_value(key, value))

    def _paint(self, event: Any) -> None:
        if PROBLEMS[self.setup.problem].is_editable and self.shown_problem == self.setup.problem:
            row, column = map(int, event.args.split(","))
            self._choose(self.setup.painted(row, column, self.brush))

    def _go_to_phase(self, phase: int) -> None:
        self.phase = None if self.view and phase == self.view.phases else phase
        self._show()

    def _go_to_seed(self, event: Any) -> None:
        self.seed = int(event.args)
        self._show()

    def _go_to_tab(self, tab: str) -> None:
        self.tab = tab
        self._show()

    def _show(self, episode: int = 0) -> None:
        """Draw the chosen phase and seed."""
        if not (view := self.view):
            return
        phase = view.phases if self.phase is None else min(self.phase, view.phases)
        self.phases.show(range(view.phases + 1), phase)
        self.phase_title.text = sentences.phase_title(view, phase)
        self.headline.text = sentences.headline(view, phase)
        self.learned_title.text, self.exact_title.text = sentences.titles(view, self.seed)
        self.board, exact = boards(view, phase, self.seed)
        self.exact.content = svg(exact)
        self.seeds.content = "".join(
            f'<button data-seed="{seed}" title="{verdict}" '
            f'aria-pressed="{str(seed == self.seed).lower()}">{seed}</button>'
            for seed, verdict in enumerate(sentences.verdicts(view, phase))
        )
        self.notes.text = " ".join(view.run.notes()) if view.is_finished else ""
        is_stepping = self.tab == EPISODE and view.is_finished
        self.charts.visible, self.stepper.visible = not is_stepping, is_stepping
        if is_stepping:
            self.trace, self.episode = view.next_episode(phase, self.seed, episode), episode
            self.episode_notes.text = sentences.about_episode(view, self.trace, phase, episode)
            self._go_to_step(0)
            return
        self.learned.content = svg(self.board)
        for chart, metric in zip(self.curves, metrics_of(view), strict=True):
            widgets.show_chart(chart, seeds_chart(view, metric, phase, self.seed))

    def _go_to_step(self, t: int) -> None:
        if self.view:
            self.steps.show(range(len(self.trace)), t)
            self.step_title.text = f"Step {t + 1} of {len(self.trace)}"
            self.learned.content = svg(self.board, [step.state for step in self.trace[: t + 1]])
            widgets.show_lines(self.sums, sentences.arithmetic(self.view, self.trace, t))
