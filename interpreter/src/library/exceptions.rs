//! The exception classes.

use crate::error::Res;
use crate::value::{Args, Module, Native, Str, Type, Value};
use crate::vm::Vm;

pub static BASE_EXCEPTION: Type = Type {
    extensible: true,
    methods: &[
        Native::selects("__init__", "self =* =**", |vm, args| {
            let given = Value::tuple(args.skip(1).values.to_vec());
            vm.store_attribute(&args[0], &Str::new("args"), Some(given)).map(|()| Value::NONE)
        }),
        Native::measures("__str__", "self", message),
        Native::measures("__repr__", "self", |vm, args| {
            let shown: Res<Vec<String>> = arguments(vm, &args[0])?.iter().map(|argument| vm.repr(argument)).collect();
            Ok(format!("{}({})", args[0].type_name(), shown?.join(", ")).into())
        }),
        Native::selects("with_traceback", "=self traceback", |_, args| Ok(args[0].clone())),
    ],
    ..Type::named("BaseException")
};

fn arguments(vm: &mut Vm, exception: &Value) -> Res<Vec<Value>> {
    let arguments = vm.get_attribute(exception, &Str::new("args"))?;
    vm.collect_unseen(&arguments)
}

fn message(vm: &mut Vm, args: Args) -> Res {
    let text = match arguments(vm, &args[0])?.as_slice() {
        [] => String::new(),
        [key] if args[0].is_instance_of(&KEY_ERROR) => vm.repr(key)?,
        [only] => vm.str(only)?,
        [number, text] if args[0].is_instance_of(&OS_ERROR) => format!("[Errno {}] {}", vm.str(number)?, vm.str(text)?),
        many => vm.repr(&Value::tuple(many.to_vec()))?,
    };
    Ok(text.into())
}

/// `errno`, `strerror` or `code`, where the exception's class has it.
pub fn named_argument(vm: &mut Vm, exception: &Value, name: &str) -> Res<Option<Value>> {
    let (class, position, least) = match name {
        "errno" => (&OS_ERROR, 0, 2),
        "strerror" => (&OS_ERROR, 1, 2),
        "code" => (&SYSTEM_EXIT, 0, 1),
        _ => return Ok(None),
    };
    if !exception.is_instance_of(class) {
        return Ok(None);
    }
    let given = arguments(vm, exception)?;
    Ok(Some(given.get(position).filter(|_| given.len() >= least).cloned().unwrap_or(Value::NONE)))
}

/// An exception class, for a module's own.
pub const fn exception(name: &'static str, base: &'static Type) -> Type {
    Type { base: Some(base), extensible: true, ..Type::named(name) }
}

macro_rules! builtin_exceptions {
    ($($constant:ident $name:literal: $base:ident,)*) => {
        $(pub static $constant: Type = exception($name, &$base);)*
        pub static BUILTINS: Module = Module { types: &[&BASE_EXCEPTION, $(&$constant),*], ..Module::named("builtins") };
    };
}

builtin_exceptions! {
    GENERATOR_EXIT "GeneratorExit": BASE_EXCEPTION,
    KEYBOARD_INTERRUPT "KeyboardInterrupt": BASE_EXCEPTION,
    SYSTEM_EXIT "SystemExit": BASE_EXCEPTION,
    EXCEPTION "Exception": BASE_EXCEPTION,
    ARITHMETIC_ERROR "ArithmeticError": EXCEPTION,
    FLOATING_POINT_ERROR "FloatingPointError": ARITHMETIC_ERROR,
    OVERFLOW_ERROR "OverflowError": ARITHMETIC_ERROR,
    ZERO_DIVISION_ERROR "ZeroDivisionError": ARITHMETIC_ERROR,
    ASSERTION_ERROR "AssertionError": EXCEPTION,
    ATTRIBUTE_ERROR "AttributeError": EXCEPTION,
    EOF_ERROR "EOFError": EXCEPTION,
    IMPORT_ERROR "ImportError": EXCEPTION,
    MODULE_NOT_FOUND_ERROR "ModuleNotFoundError": IMPORT_ERROR,
    LOOKUP_ERROR "LookupError": EXCEPTION,
    INDEX_ERROR "IndexError": LOOKUP_ERROR,
    KEY_ERROR "KeyError": LOOKUP_ERROR,
    MEMORY_ERROR "MemoryError": EXCEPTION,
    NAME_ERROR "NameError": EXCEPTION,
    UNBOUND_LOCAL_ERROR "UnboundLocalError": NAME_ERROR,
    OS_ERROR "OSError": EXCEPTION,
    CONNECTION_ERROR "ConnectionError": OS_ERROR,
    BROKEN_PIPE_ERROR "BrokenPipeError": CONNECTION_ERROR,
    CONNECTION_ABORTED_ERROR "ConnectionAbortedError": CONNECTION_ERROR,
    CONNECTION_REFUSED_ERROR "ConnectionRefusedError": CONNECTION_ERROR,
    CONNECTION_RESET_ERROR "ConnectionResetError": CONNECTION_ERROR,
    BLOCKING_IO_ERROR "BlockingIOError": OS_ERROR,
    CHILD_PROCESS_ERROR "ChildProcessError": OS_ERROR,
    INTERRUPTED_ERROR "InterruptedError": OS_ERROR,
    IS_A_DIRECTORY_ERROR "IsADirectoryError": OS_ERROR,
    NOT_A_DIRECTORY_ERROR "NotADirectoryError": OS_ERROR,
    PROCESS_LOOKUP_ERROR "ProcessLookupError": OS_ERROR,
    FILE_EXISTS_ERROR "FileExistsError": OS_ERROR,
    FILE_NOT_FOUND_ERROR "FileNotFoundError": OS_ERROR,
    PERMISSION_ERROR "PermissionError": OS_ERROR,
    TIMEOUT_ERROR "TimeoutError": OS_ERROR,
    RUNTIME_ERROR "RuntimeError": EXCEPTION,
    NOT_IMPLEMENTED_ERROR "NotImplementedError": RUNTIME_ERROR,
    RECURSION_ERROR "RecursionError": RUNTIME_ERROR,
    STOP_ITERATION "StopIteration": EXCEPTION,
    SYNTAX_ERROR "SyntaxError": EXCEPTION,
    INDENTATION_ERROR "IndentationError": SYNTAX_ERROR,
    TAB_ERROR "TabError": INDENTATION_ERROR,
    BUFFER_ERROR "BufferError": EXCEPTION,
    REFERENCE_ERROR "ReferenceError": EXCEPTION,
    STOP_ASYNC_ITERATION "StopAsyncIteration": EXCEPTION,
    SYSTEM_ERROR "SystemError": EXCEPTION,
    TYPE_ERROR "TypeError": EXCEPTION,
    VALUE_ERROR "ValueError": EXCEPTION,
    UNICODE_ERROR "UnicodeError": VALUE_ERROR,
    UNICODE_DECODE_ERROR "UnicodeDecodeError": UNICODE_ERROR,
    UNICODE_ENCODE_ERROR "UnicodeEncodeError": UNICODE_ERROR,
    UNICODE_TRANSLATE_ERROR "UnicodeTranslateError": UNICODE_ERROR,
    WARNING "Warning": EXCEPTION,
    BYTES_WARNING "BytesWarning": WARNING,
    DEPRECATION_WARNING "DeprecationWarning": WARNING,
    ENCODING_WARNING "EncodingWarning": WARNING,
    FUTURE_WARNING "FutureWarning": WARNING,
    IMPORT_WARNING "ImportWarning": WARNING,
    PENDING_DEPRECATION_WARNING "PendingDeprecationWarning": WARNING,
    RESOURCE_WARNING "ResourceWarning": WARNING,
    RUNTIME_WARNING "RuntimeWarning": WARNING,
    SYNTAX_WARNING "SyntaxWarning": WARNING,
    UNICODE_WARNING "UnicodeWarning": WARNING,
    USER_WARNING "UserWarning": WARNING,
    TOOL_ERROR "ToolError": VALUE_ERROR,
    NOT_ENOUGH_INFORMATION_ERROR "NotEnoughInformationError": TOOL_ERROR,
}
