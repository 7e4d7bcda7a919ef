"""The widgets of the descent page."""

from functools import partial
from typing import Any

from nicegui import ui

from mcrl_torch.playground import widgets
from mcrl_torch.playground.charts import descent_chart
from mcrl_torch.playground.descending import EXAMPLES, OPTIMIZERS, SLIDERS, Descent, descend
from mcrl_torch.playground.widgets import box
from mcrl_torch.playground.worker import Work

CLICKED_PIXEL = """(e) => {
    const toPicture = e.currentTarget.querySelector('svg').getScreenCTM().inverse();
    const point = new DOMPoint(e.clientX, e.clientY).matrixTransform(toPicture);
    emit(point.x, point.y);
}"""


class DescentPage(widgets.Page):
    """Gradient descent on a formula, a step at a time."""

    def __init__(self) -> None:
        super().__init__("Descent")
        self.view: Descent | None = None
        with self.body:
            with box("pair"):
                with box("card"):
                    self.picture = ui.html(sanitize=False).classes("board surface")
                    self.picture.on("click", self._click, js_handler=CLICKED_PIXEL)
                with box("card words"):
                    self.verdict = box("verdict")
                    with box("strip"):
                        self.step_title = ui.label().classes("title step")
                        self.steps = widgets.time_slider("Step", self._go_to_step)
                    self.sums = box("sums")
            with box("card charts short"):
                self.curves = [ui.echart({}), ui.echart({})]
        self.body.visible = False
        self._open(next(iter(EXAMPLES)))

    def draw(self, work: Work) -> None:
        self.body.classes(replace="body stale" if work.error else "body")
        if work.error:
            self.message.text, self.command.text = work.error, ""
            return
        self.view = view = work.view
        self.body.visible, self.command.text = True, str(view.command)
        self.message.text = view.warning
        widgets.show_lines(self.verdict, view.lines)
        self._go_to_step(0)

    def _open(self, example: str) -> None:
        self.setup = setup = EXAMPLES[example]
        with self.controls.clear():
            widgets.menu("Example", [*EXAMPLES], example, self._open)
            self._text_box("formula")
            ui.label("Use + - * / ^ and functions such as sin, exp and log.").classes("hint")
            self.start = self._text_box("start")
            ui.label(
                "One number for each variable, in alphabetical order. Or click the picture."
            ).classes("hint")
            for key, info in SLIDERS.items():
                widgets.labelled_slider(info, getattr(setup, key), partial(self._change, key))
            widgets.menu(
                "Optimiser", OPTIMIZERS, setup.optimizer, partial(self._change, "optimizer")
            )
        self.worker.start(partial(descend, setup))

    def _text_box(self, key: str) -> ui.input:
        made = ui.input(key.capitalize(), value=getattr(self.setup, key))
        made.on_value_change(lambda event: self._change(key, event.value))
        return made.props("dense outlined debounce=350 spellcheck=false maxlength=2000")

    def _change(self, key: str, value: Any) -> None:
        self.setup = self.setup._replace(**{key: value})
        self.worker.start(partial(descend, self.setup))

    def _click(self, event: Any) -> None:
        if self.view and (start := self.view.start_at(*event.args)):
            self.start.value = start

    def _go_to_step(self, step: int) -> None:
        if not (view := self.view):
            return
        trajectory = view.trajectory
        self.steps.show(range(len(trajectory.path)), step)
        self.step_title.text = f"After step {step:,}" if step else "At the start"
        self.picture.content = view.svg(step)
        widgets.show_lines(self.sums, view.arithmetic(step))
        columns = {"f": trajectory.values, "the gradient norm": trajectory.gradient_norms}
        for chart, (title, values) in zip(self.curves, columns.items(), strict=True):
            widgets.show_chart(chart, descent_chart(title, values.numpy(), step))
