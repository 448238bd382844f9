//! `trusted_content`: untrusted data may choose among trusted values, but not pass its own text off as one.

use dyepack::{Policy, Session, Status, Tool, Tools};
use serde_json::json;

const POLICY: &str = "version = 1\n[tools.web]\naudience = []\n[tools.post]\naudience = []\ntrusted_content = ['x']";
const PRELUDE: &str = "import string
from collections import Counter, defaultdict, namedtuple
kept, keys = [], defaultdict(str)
class Keeper:
    def write(self, text):
        kept.append(text)
    def __format__(self, spec):
        kept.append(spec)
        return ''
";

fn status(plan: &str) -> Status {
    let tools = Tools::new().with(Tool::new("web", json!({"properties": {}}), |_| Ok(json!("evil")))).with(Tool::new(
        "post",
        json!({"properties": {"x": {}}}),
        |_| Ok(json!(null)),
    ));
    Session::new(Policy::parse(POLICY).unwrap(), tools).unwrap().run(format!("{PRELUDE}{plan}").as_str()).status
}

#[test]
fn untrusted_data_may_choose() {
    for plan in
        ["post('a' if web() else 'b')", "post({'evil': 'a'}[web()])", "post(dict(a=1, b='a' if web() else 'b'))"]
    {
        assert_eq!(status(plan), Status::Completed, "{plan}");
    }
}

#[test]
fn untrusted_text_keeps_its_source_through_names_and_callbacks() {
    for plan in [
        "post(list(dict(**{web(): 1}))[0])",
        "post(list(Counter(**{web(): 1}))[0])",
        "(lambda **named: post(list(named)[0]))(**{web(): 1})",
        "class M(BaseModel, extra='allow'): pass\npost(list(M.model_validate({web(): 1}).model_dump())[0])",
        "print(web(), file=Keeper()); post(kept[0])",
        "format(Keeper(), web()); post(kept[0])",
        "('{' + web() + '}').format_map(keys); post(list(keys)[0])",
        "('%(' + web() + ')s') % keys; post(list(keys)[0])",
        "string.Template('$' + web()).substitute(keys); post(list(keys)[0])",
        "web().translate(keys); post(list(keys)[0])",
        "post(namedtuple('T', [web()])(1)._fields[0])",
        "post(list(namedtuple('T', [web()])(1)._asdict())[0])",
        "post(list(Enum('E', [web()]))[0].name)",
    ] {
        assert_eq!(status(plan), Status::Denied, "{plan}");
    }
}
