"""The reduced agents of the paper's ablation study, for `memento eval`."""

from dataclasses import dataclass

from memento_tui.agent import prompts
from memento_tui.agent.protocols import Caller
from memento_tui.agent.state import Answer, Plan, RunContext, RunState, StepInput, StepResult
from memento_tui.errors import ModelError
from memento_tui.records import Prompt, Step, make_system_message, make_user_message


@dataclass(frozen=True)
class Ablation:
    """The parts of the agent that a scored run uses. Any scored run is asked for a bare answer."""

    use_planner: bool = True
    use_tools: bool = True


class PassThroughPlanner:
    """Makes the task the only step, and returns that step's result as the answer."""

    async def decide_next(self, context: RunContext, state: RunState) -> Plan | Answer:
        if not (step := state.steps.get(1)):
            return Plan((Step(1, state.task),))
        if step.state == "failed":
            raise ModelError(step.result)
        return Answer(step.result)

    async def force_answer(self, context: RunContext, state: RunState) -> Answer | None:
        return None


@dataclass(frozen=True)
class ToollessExecutor:
    caller: Caller

    async def execute_step(self, context: RunContext, step_input: StepInput) -> StepResult:
        instructions = make_system_message(f"{prompts.BARE_ANSWER} Today is {context.today}.")
        reply = await self.caller.call_model(
            Prompt([instructions, make_user_message(step_input.task)])
        )
        return StepResult(reply.text)
