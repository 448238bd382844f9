//! Frames of the plan's own functions: their registers, their handlers and their ends.

use super::dispatch::Pause;
use super::generator::Generator;
use super::instruction::Here;
use super::registers::{copy, frame_at, frame_at_mut, put, register};
use super::{Frame, Handler, RunOn, Vm};
use crate::Place;
use crate::bytecode::{Code, Dst, Src};
use crate::error::{Cause, Res, Stop};
use crate::flow::Labeller;
use crate::value::{Args, Function, Value};
use dyepack_taint::Label;

impl<'a> Vm<'a> {
    #[inline(always)]
    pub(super) fn call_function(&mut self, function: &Function, args: Args) -> Res {
        let code = self.lasting(&function.code);
        let bound = match args.keywords.is_empty() && code.parameters.are_just(args.values.len()) {
            true => None,
            false => Some(self.bind_parameters(function, args)?),
        };
        let base = self.claim_registers(code.registers);
        for (value, place) in bound.as_deref().unwrap_or(args.values).iter().zip(frame_at_mut(&mut self.stack, base)) {
            place.fill(value.clone());
        }
        if code.is_generator {
            return self.start_generator(function, base);
        }
        let entry = self.monitor.control;
        self.begin_call(function, base, Default::default())?;
        self.run_apart(base)?;
        let label = self.monitor.labeller::<false>().returned(self.result.label(), entry);
        Ok(std::mem::take(&mut self.result).with_label(label))
    }

    /// Makes a generator of the registers from `base`, which hold a function's parameters.
    fn start_generator(&mut self, function: &Function, base: usize) -> Res {
        let registers = frame_at_mut(&mut self.stack, base);
        function.capture_in(registers);
        let registers = registers.iter_mut().take(function.code.registers).map(std::mem::take).collect();
        self.top = base;
        Generator::start(self, function.code.clone(), registers)
    }

    /// The same code, borrowed for the whole run.
    #[inline(always)]
    pub(super) fn lasting(&self, code: &Code) -> &'a Code {
        self.numbered(code.number.get())
    }

    #[inline(always)]
    #[expect(clippy::indexing_slicing, reason = "all code that a value holds is numbered before a run")]
    pub(super) fn numbered(&self, number: usize) -> &'a Code {
        &self.codes[number]
    }

    /// Takes so many spare registers, and gives where they start.
    #[inline(always)]
    pub(super) fn claim_registers(&mut self, count: usize) -> usize {
        let base = self.top;
        self.top += count;
        if self.top > self.stack.len() {
            self.add_spare_registers();
        }
        base
    }

    #[cold]
    #[inline(never)]
    fn add_spare_registers(&mut self) {
        self.stack.resize_with(self.top, Value::default);
    }

    #[inline(always)]
    pub(super) fn drop_registers(&mut self, base: usize) {
        if let Some(registers) = self.stack.get_mut(base..self.top) {
            registers.iter_mut().for_each(|value| value.set(Value::UNBOUND));
        }
        self.top = base;
    }

    pub(super) fn swap_registers(&mut self, base: usize, others: &mut [Value]) {
        if let Some(ours) = self.stack.get_mut(base..base + others.len()) {
            ours.swap_with_slice(others);
        }
    }

    /// Opens the frame of a function whose registers start at `base`, with its parameters in them.
    #[inline(always)]
    pub(super) fn begin_call(&mut self, function: &Function, base: usize, caller: (Dst, Label)) -> Res<()> {
        let code = self.lasting(&function.code);
        function.capture_in(frame_at_mut(&mut self.stack, base));
        if let Err(stop) = self.descend(code.registers / 4) {
            self.drop_registers(base);
            return Err(stop);
        }
        self.open_frame(code, base, self.handlers.len(), caller);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn open_frame(&mut self, code: &'a Code, base: usize, handlers: usize, caller: (Dst, Label)) {
        self.frames.push(Frame {
            code,
            base,
            floor: self.monitor.open.len(),
            called_at: self.at,
            handlers: handlers as u32,
            caller,
            run_on: RunOn::Never,
        });
    }

    #[inline(always)]
    fn close_frame(&mut self) -> Option<Frame<'a>> {
        let frame = self.frames.pop()?;
        self.monitor.open.truncate(frame.floor);
        self.at = frame.called_at;
        Some(frame)
    }

    /// Returns `src` from a function that the bytecode called.
    #[inline(always)]
    pub(super) fn end_call<const PLAIN: bool>(&mut self, src: Src) {
        let Some(Frame { code, base, caller: (dst, outer), .. }) = self.close_frame() else { return };
        let value = src.read_in(frame_at(&self.stack, base), code);
        let label = self.monitor.labeller::<PLAIN>().handed_back(value.label(), dst, outer);
        copy!(value, label, register(&mut self.stack, dst.register()));
        self.ascend();
        self.drop_registers(base);
    }

    /// Runs a call that the bytecode has begun in a dispatch loop of its own, as tracing needs.
    pub(super) fn run_call(&mut self) -> Res<()> {
        let Some(&Frame { base, caller: (dst, outer), .. }) = self.frames.last() else { return Ok(()) };
        self.run_apart(base)?;
        let label = self.monitor.labeller::<false>().handed_back(self.result.label(), dst, outer);
        put!(register(&mut self.stack, dst.register()), std::mem::take(&mut self.result).with_label(label));
        Ok(())
    }

    /// Runs a call that has been begun, with its registers from `base`, until it leaves `self.result`.
    #[inline(always)]
    fn run_apart(&mut self, base: usize) -> Res<()> {
        let ran = self.run_frame(0);
        self.ascend();
        self.drop_registers(base);
        ran.map(drop)
    }

    /// Runs the top frame from the instruction at `next`, and closes it. Gives the instruction that left `self.result`.
    /// The control label is left as it was at that instruction.
    #[inline(always)]
    pub(super) fn run_frame(&mut self, mut next: usize) -> Res<usize> {
        let own = self.frames.len();
        let result = loop {
            let ran = if self.monitor.is_plain() {
                self.dispatch::<true, ()>(own, next, ())
            } else if self.monitor.labels.keeps_history() {
                self.dispatch_traced(own, next)
            } else {
                self.dispatch::<false, ()>(own, next, ())
            };
            match ran {
                Ok(Pause::Ended) => break Ok(self.at),
                Ok(Pause::OtherCopy) => next = self.at,
                Err(stop) => match self.unwind(own, stop) {
                    Ok(handler) => next = handler,
                    Err(stop) => break Err(stop),
                },
            }
        };
        self.close_frame();
        result
    }

    /// Closes frames, down to the one that is `own` from the bottom, until one has a handler. Gives where that starts.
    #[cold]
    fn unwind(&mut self, own: usize, mut stop: Stop) -> Res<usize> {
        loop {
            stop = match self.catch(stop) {
                Err(stop) if self.frames.len() > own => stop,
                caught => return caught,
            };
            let base = self.close_frame().map_or(self.top, |frame| frame.base);
            self.ascend();
            self.drop_registers(base);
        }
    }

    /// Hands an exception to the top frame's innermost handler, and gives where that starts.
    fn catch(&mut self, mut stop: Stop) -> Res<usize> {
        let Some(&Frame { code, base, handlers, .. }) = self.frames.last() else { return Err(stop) };
        stop.0.place = stop.0.place.or(code.lines.get(self.at).map(|&line| Place { plan: code.plan, line }));
        let handlers = handlers as usize;
        let own = self.handlers.len() - handlers;
        let (Some(exception), Some(&Handler { target, exception: place }), 1..) =
            (stop.exception(), self.handlers.last(), own)
        else {
            self.handlers.truncate(handlers);
            self.monitor.leave_handlers(own);
            return Err(stop);
        };
        self.may_fail_on(exception.label());
        self.leave_try();
        let Place { plan, line } = stop.0.place.unwrap_or_default();
        register(&mut self.stack, base as u32 + place + 1).set((i64::from(plan) << 32 | i64::from(line)).into());
        let exception = self.marked(exception.clone(), self.monitor.control);
        register(&mut self.stack, base as u32 + place).set(exception);
        Ok(target as usize)
    }

    /// The exception that [`Vm::catch`] left in a register. Its label covers its place.
    pub(super) fn reraised(&mut self, here: Here, exception: u32) -> Stop {
        let packed = self.register(here, exception + 1).as_small_int().unwrap_or_default();
        let mut stop = Stop::from(Cause::Raised(self.register(here, exception).clone()));
        stop.0.place = Some(Place { plan: (packed >> 32) as u32, line: packed as u32 });
        stop
    }

    pub(super) fn enter_try(&mut self, code: &Code, handler: Handler) -> Res<()> {
        let Some(&Frame { floor, .. }) = self.frames.last() else { return Ok(()) };
        let meet = self.measure_extent(code, self.at)?;
        if !self.monitor.has_handler() {
            self.monitor.open_region(floor, meet);
        }
        self.monitor.enter_handlers(1, self.frames.len() - 1, meet);
        self.handlers.push(handler);
        Ok(())
    }

    pub(super) fn leave_try(&mut self) {
        self.handlers.pop();
        self.monitor.leave_handlers(1);
    }
}

impl Function {
    /// Puts the variables that it shares into the spare `registers` of a call.
    #[inline(always)]
    pub(super) fn capture_in(&self, registers: &mut [Value]) {
        if !self.captured.is_empty() {
            for (variable, (_, ours)) in self.captured.iter().zip(&self.code.captures) {
                register(registers, *ours).fill(variable.clone());
            }
        }
    }
}

impl<const PLAIN: bool> Labeller<'_, PLAIN> {
    /// The label of a result, for a caller whose control label is `outer`. Which `return` was reached is a branch's doing.
    #[inline(always)]
    fn returned(&mut self, label: Label, outer: Label) -> Label {
        if self.control == outer { label } else { self.written(label) }
    }

    /// Goes back to a caller in the bytecode. Gives the label that `dst` gets for a result labelled `label`.
    #[inline(always)]
    fn handed_back(&mut self, label: Label, dst: Dst, outer: Label) -> Label {
        let label = self.returned(label, outer);
        self.leave_callee(outer);
        self.destined(dst, label)
    }
}
