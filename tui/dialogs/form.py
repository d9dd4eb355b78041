"""A form made from settings. After an error it comes back as it was typed."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, TypeVar

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.suggester import SuggestFromList
from textual.widget import Widget
from textual.widgets import Input

from regsel.analysis.output.cells import printable
from regsel.analysis.plan import Plan
from regsel.analysis.settings import Setting, all_settings, updated
from regsel.data.errors import RegselError
from regsel.data.fields import Option
from regsel.tui.dialogs.dialog import Dialog, text_input
from regsel.tui.dialogs.values import DEFAULT, options_of, value_of, value_text, when_empty
from regsel.tui.palette import ACCENT, ALARM, MUTED
from regsel.tui.remedies import flags_in
from regsel.tui.widgets.bars import Bar

T = TypeVar("T")
Retry = Callable[[RegselError], object]  # opens the form again, with the error
_FLAGGED = {setting.name for setting, _ in all_settings(Plan())}  # messages name these by their option


class _Cycle(Bar, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,space,l", "turn(1)", "Change", key_display="←→"),
        Binding("left,h", "turn(-1)", "Change back", show=False),
    ]

    def __init__(self, options: tuple[str, ...], value: str) -> None:
        super().__init__(Text(f"◂ {printable(value)} ▸"), classes="value")
        self.options, self.value = options, value

    def action_turn(self, step: int) -> None:
        place = self.options.index(self.value) if self.value in self.options else -step
        self.value = self.options[(place + step) % len(self.options)]
        self.show(Text(f"◂ {printable(self.value)} ▸"))


class Form(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "submit", "Apply", priority=True),
        Binding("down,tab", "field(1)", "Field", key_display="↑↓", priority=True),
        Binding("up,shift+tab", "field(-1)", "Previous field", show=False, priority=True),
    ]

    def __init__(
        self,
        heading: str,
        fields: Mapping[Setting, str],
        submit: Callable[[dict[str, Any], Retry], object],
        columns: Sequence[str] = (),
    ) -> None:
        """`fields` has each setting's text. `submit` gets the values by name, and may raise or retry."""
        super().__init__(heading)
        self.settings, self.submit, self.columns = list(fields), submit, columns
        self.error: RegselError | None = None
        self.inputs = [self._input(setting, text) for setting, text in fields.items()]
        self.labels = [Bar(classes="label") for _ in fields]
        self.rows = VerticalScroll(*map(Horizontal, self.labels, self.inputs), id="fields", can_focus=False)
        self.hint = Bar(id="hint")
        self.current = 0

    def _input(self, setting: Setting, text: str) -> Input | _Cycle:
        if options := options_of(setting):
            return _Cycle(options, text)
        field = text_input(text, when_empty(setting), "value")
        if setting.option.metavar in ("COLUMN", "TERM"):
            field.suggester = SuggestFromList(map(printable, self.columns), case_sensitive=False)
        return field

    def point_at(self, error: RegselError) -> bool:
        """Show an error, at the field whose option it names. Tell whether it names one."""
        self.error = error
        flags = [setting.flag for setting in self.settings]
        named = [flags.index(flag) for flag in flags_in(error) if flag in flags]
        self.current = named[0] if named else self.current
        return bool(named)

    def contents(self) -> Iterable[Widget]:
        return self.rows, self.hint

    def opened(self) -> None:
        self._focus_field()

    def fit(self, width: int, height: int) -> None:
        hint = len(Text(str(self.error or "")).wrap(self.app.console, max(width, 1)))
        self.rows.styles.max_height = max(height - 2 - max(hint, 3), 1)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "field" or len(self.inputs) > 1

    def action_field(self, step: int) -> None:
        self.current = (self.current + step) % len(self.inputs)
        self.error = None
        self._focus_field()

    def _focus_field(self) -> None:
        field = self.inputs[self.current]
        self.set_focus(field, scroll_visible=False)
        self.rows.scroll_to_widget(field, animate=False)
        if isinstance(field, Input):
            field.action_end()
            if self.error is None and self.settings[self.current].name != "formula":
                field.select_all()  # typing replaces the value, and an arrow key edits it
        for i, (label, setting) in enumerate(zip(self.labels, self.settings, strict=True)):
            here = i == self.current
            label.show(
                Text(f"{'>' if here else ' '} {printable(setting.option.label)}", f"bold {ACCENT}" * here)
            )
        setting = self.settings[self.current]
        help_text = setting.option.help[:1].upper() + setting.option.help[1:]
        if setting.name in _FLAGGED:
            help_text += f" ({setting.flag})"
        if setting.repeated:
            help_text += "; separate several with commas" + f": {', '.join(setting.choices)}" * bool(
                setting.choices
            )
        self.hint.show(
            Text(printable(str(self.error)), ALARM) if self.error else Text(printable(help_text), MUTED)
        )

    async def action_submit(self) -> None:
        texts = {setting: field.value for setting, field in zip(self.settings, self.inputs, strict=True)}
        app = self.app

        def retry(error: RegselError) -> None:
            again = Form(self.heading, texts, self.submit, self.columns)
            again.current = self.current
            again.point_at(error)
            app.push_screen(again)

        await self.close()
        try:
            self.submit({setting.name: value_of(setting, text) for setting, text in texts.items()}, retry)
        except RegselError as error:
            retry(error)


def settings_form(
    heading: str,
    settings: T,
    submit: Callable[[T, Retry], object],
    names: Collection[str] | None = None,
    columns: Sequence[str] = (),
    sheets: Sequence[str] = (),
) -> Form:
    """A form for a dataclass of settings, or for the named ones in their order."""
    fields = {
        setting.name: (setting, value_text(setting, value)) for setting, value in all_settings(settings)
    }
    if sheets:
        setting, text = fields["sheet"]
        fields["sheet"] = (
            replace(setting, choices=tuple(dict.fromkeys([*sheets, text or sheets[0]]))),
            text or DEFAULT,
        )
    chosen = dict(fields[name] for name in (fields if names is None else names))
    return Form(heading, chosen, lambda values, retry: submit(updated(settings, values), retry), columns)


def field(name: str, label: str, help: str = "", choices: Sequence[str] = ()) -> Setting:
    """A text or a choice that belongs to no dataclass."""
    return Setting(name, Option(label, help), "", str, tuple(choices), optional=False, repeated=False)


def ask(heading: str, label: str, value: str, answered: Callable[[str], object]) -> Form:
    return Form(heading, {field("text", label): value}, lambda values, _: answered(values["text"]))
