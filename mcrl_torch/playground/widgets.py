"""The parts that both pages have. Users' text goes only into labels, which never read HTML."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from nicegui import ui

from mcrl_torch.playground.choices import SliderInfo
from mcrl_torch.playground.worker import Work, Worker

PAGES = {"Learning": "/", "Descent": "/descent"}
PREPARING = "Preparing. The first time can take some seconds."


class Page:
    """Controls on the left, a view on the right, and the view's command below it."""

    def __init__(self, name: str) -> None:
        self.worker = Worker()
        self._drawn: Any = None
        ui.add_css(Path(__file__).with_name("style.css").read_text(encoding="utf-8"))
        ui.colors(primary="#0072b2", accent="#7c3aed")
        with ui.element("nav"):
            ui.label("mcrl_torch playground").classes("brand")
            for title, address in PAGES.items():
                ui.link(title, address).classes("chosen" * (title == name))
            self.status = ui.label().classes("status")
        self.progress = ui.linear_progress(show_value=False, size="4px", color="orange")
        self.progress.props("instant-feedback")
        with box("columns"):
            self.controls = ui.element("aside")
            with box("view") as self.main:
                self.message = ui.label().classes("message").props("role=alert")
                self.body = box("body")
                with box("repeat"):
                    ui.label("Repeat this view:")
                    self.command = ui.label().classes("command")
                    button("Copy", lambda: ui.clipboard.write(self.command.text))
        ui.timer(0.05, self._poll)
        ui.context.client.on_delete(self.worker.cancel)

    def draw(self, work: Work) -> None:
        """Show what `work` has so far."""
        raise NotImplementedError

    def _poll(self) -> None:
        work = self.worker.work
        is_over, view = work.is_over, work.view  # in this order, or the last view could be missed
        if (view or is_over) and (work, is_over, view) != self._drawn:
            self._drawn = work, is_over, view
            self.draw(work)
        self.progress.value = 0 if is_over else round(work.share or 0, 2)
        if is_over:
            self.status.text = "Stopped" if work.error else "Done"
        else:
            self.status.text = PREPARING if work.share is None else f"Working: {work.share:.0%}"
        self.main.classes(replace="view" if view or is_over else "view waiting")


class Slider:
    """A slider over a list of values. It calls `on_move` only when the student moves it."""

    def __init__(self, name: str, on_move: Callable[[Any], None]) -> None:
        self.stops: Sequence[Any] = [0]
        self._on_move, self._is_ours = on_move, False
        self.slider = ui.slider(min=0, max=1, value=0, on_change=self._moved)
        self.slider.props["aria-label"] = name
        self.slider.props("dense")

    def show(self, stops: Sequence[Any], value: Any) -> None:
        """Offer the values `stops`, and move to `value`. This does not call `on_move`."""
        self.stops, self._is_ours = stops, True
        self.slider.props["max"] = max(1, len(stops) - 1)
        self.slider.value = stops.index(value)
        self._is_ours = False

    def move_by(self, by: int) -> None:
        """Move `by` stops to the right, as if the student did it."""
        self.slider.value = min(max((self.slider.value or 0) + by, 0), len(self.stops) - 1)

    def _moved(self, event: Any) -> None:
        if not self._is_ours:
            self._on_move(self.stops[min(int(event.value), len(self.stops) - 1)])


def labelled_slider(info: SliderInfo, value: Any, on_move: Callable[[Any], None]) -> None:
    """A slider under its name and its value."""

    def text(value: Any) -> str:
        return "falls" if value is None else f"{value:,}".removesuffix(".0")

    def moved(value: Any) -> None:
        shown.text = text(value)
        on_move(value)

    with box("labelled"):
        ui.label(info.title).classes("term").tooltip(info.about)
        if isinstance(value, str):
            toggle(info.stops, value, on_move)
            return
        shown, stops = ui.label(text(value)).classes("value"), info.stops
        if value not in stops:  # a preset's value may be between two stops
            stops = sorted([*stops, value], key=lambda stop: stop or 0)
        Slider(info.title, moved).show(stops, value)


def time_slider(name: str, on_move: Callable[[int], None]) -> Slider:
    """A slider through time, between buttons that move it by one."""
    with box("time-slider"):
        button("", lambda: slider.move_by(-1), "chevron_left").props["aria-label"] = f"{name} back"
        slider = Slider(name, on_move)
        slider.slider.props("color=accent")
        button("", lambda: slider.move_by(1), "chevron_right").props["aria-label"] = (
            f"{name} forward"
        )
    return slider


def button(text: str, on_click: Callable[[], Any], icon: str | None = None) -> ui.button:
    """A button that calls `on_click`. `icon` is the name of a Material icon."""
    return ui.button(text, on_click=on_click, icon=icon).props("flat dense no-caps")


def toggle(options: Any, value: Any, on_pick: Callable[[Any], Any]) -> ui.toggle:
    """A row of `options`, with `value` chosen. It calls `on_pick` with each new choice."""
    made = ui.toggle(options, value=value, on_change=lambda event: on_pick(event.value))
    return made.props("dense no-caps unelevated")


def menu(title: str, options: Any, value: Any, on_pick: Callable[[Any], None]) -> ui.select:
    """A menu of `options`, with `value` chosen. It calls `on_pick` with each new choice."""
    made = ui.select(options, label=title, value=value, on_change=lambda e: on_pick(e.value))
    return made.props("dense outlined options-dense")


def show_lines(place: ui.element, lines: Sequence[str]) -> None:
    """Replace the content of `place` with a label for each of `lines`."""
    with place.clear():
        for line in lines:
            ui.label(line)


def show_chart(chart: ui.echart, options: dict[str, Any]) -> None:
    """Replace the content of `chart` with these ECharts `options`."""
    chart.options.clear()
    chart.options.update(options)


def box(classes: str) -> ui.element:
    """A container, which style.css arranges."""
    return ui.element("div").classes(classes)
