//! How each shape of Rust value is written.

use std::collections::BTreeMap;
use std::fmt::Debug;

use fsm_runtime::Envelope;
use fsm_runtime::kqml::{ErrorKind, Message};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[track_caller]
fn check<T: Clone + Debug + PartialEq + Serialize + DeserializeOwned>(value: T, expected: &str) {
    let text = Message::from(Envelope::from(value.clone())).to_text().unwrap();
    assert_eq!(text, format!("(tell :deliver-to-fsm -1 :content {expected})"));
    assert_eq!(text.parse::<Message<T>>().unwrap().envelope.body, value);
}

#[test]
fn plain_values() {
    check((true, false, 'é', (), i128::MIN), &format!("(true false \"é\" nil {})", i128::MIN));
    check([1.0, -2.5e300, f64::INFINITY], "(1.0 -2.5e+300 inf)");
    check([None, Some("nil".to_owned())], "(nil \"nil\")");
    check([None, Some(vec![]), Some(vec![1])], "(nil () (1))");
    check(BTreeMap::from([(1, 2), (3, 4)]), "(1 2 3 4)");
    let keys = ["a", "a b", "nil"].map(|key| (key.to_owned(), 0));
    check(BTreeMap::from(keys), "(:a 0 \"a b\" 0 \"nil\" 0)");
}

#[test]
fn json_values_keep_their_shapes() {
    check(json!([null, [], {}, "nil"]), "(nil () `() \"nil\")");
    check(json!({"a b": 2}), "`(\"a b\" 2)");
    check(json!(["a b", 2]), "(\"a b\" 2)");
    check([None, Some(Value::Null), Some(json!({}))], "(nil 'nil `())");
    check([None, Some(())], "(nil 'nil)");
}

#[test]
fn empty_maps_and_structs_read_back_where_the_type_is_not_known() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Sparse {
        #[serde(skip_serializing_if = "Option::is_none")]
        note: Option<u8>,
    }
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "is")]
    enum Tagged {
        Bare { map: BTreeMap<String, u8>, sparse: Sparse, unit: () },
    }
    let (map, sparse) = (BTreeMap::new(), Sparse { note: None });
    check((map.clone(), sparse.clone()), "(`() `())");
    check(Tagged::Bare { map, sparse, unit: () }, "(:is \"Bare\" :map `() :sparse `() :unit nil)");
}

#[test]
fn unmarked_lists_read_as_their_type_has_it() {
    type Typed = ((), Option<()>, BTreeMap<String, u8>, BTreeMap<String, u8>);
    let text = "(tell :content (() () () (\"a b\" 2)))";
    let typed = ((), Some(()), BTreeMap::new(), [("a b".into(), 2)].into());
    assert_eq!(text.parse::<Message<Typed>>().unwrap().envelope.body, typed);
    let untyped = json!([[], [], [], ["a b", 2]]);
    assert_eq!(text.parse::<Message<Value>>().unwrap().envelope.body, untyped);
}

#[test]
fn enums() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    enum Shape {
        Dot,
        Nil,
        Circle(u8),
        Line(u8, u8),
        #[serde(rename = "two words")]
        Spaced,
    }
    let shapes = [Shape::Dot, Shape::Nil, Shape::Circle(1), Shape::Line(1, 2), Shape::Spaced];
    check(shapes.map(Some), "(Dot (Nil) (Circle 1) (Line 1 2) \"two words\")");
    check(Shape::Spaced, "(\"two words\")");
}

#[test]
fn flattened_and_untagged_types() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Loose {
        Number(i32),
        Text(String),
        Point { x: f32, tags: Vec<bool> },
    }
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Open {
        id: u8,
        #[serde(flatten)]
        rest: BTreeMap<String, Loose>,
    }
    let point = Loose::Point { x: 1.0, tags: vec![true] };
    let rest = [("a", Loose::Number(-1)), ("b", Loose::Text("2".into())), ("c", point)];
    let rest = rest.map(|(key, value)| (key.to_owned(), value)).into();
    check(Open { id: 1, rest }, "(:id 1 :a -1 :b \"2\" :c (:x 1.0 :tags (true)))");
}

#[test]
fn what_would_not_read_back_is_refused() {
    let error = Message::from(Envelope::from(Some(None::<u8>))).to_text().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Content);
}
