//! The state that a test keeps on the host's side, such as a bank's ledger.

use std::any::{Any, type_name};
use std::fmt::{self, Debug};
use std::hash::{Hash, Hasher};
use std::rc::Rc;

trait Part: Any + Debug {
    fn equals(&self, other: &dyn Any) -> bool;
    fn feed(&self, hasher: &mut dyn Hasher);
}

impl<S: Any + Debug + Eq + Hash> Part for S {
    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn feed(&self, mut hasher: &mut dyn Hasher) {
        self.hash(&mut hasher);
    }
}

/// One value of each of several types.
#[derive(Clone, Default)]
pub(in crate::explore) struct Kept(Vec<Rc<dyn Part>>);

impl Kept {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[track_caller]
    pub fn get<S: Any>(&self) -> &S {
        match self.0.iter().find_map(|part| (&**part as &dyn Any).downcast_ref()) {
            Some(part) => part,
            None => panic!("no `{}` is kept; give the first one to `keep`", type_name::<S>()),
        }
    }

    /// The same, but with `new` as its value of that type.
    pub fn with<S: Any + Debug + Eq + Hash>(&self, new: S) -> Self {
        let mut parts = self.0.clone();
        match parts.iter().position(|part| (&**part as &dyn Any).is::<S>()) {
            Some(index) => parts[index] = Rc::new(new),
            None => parts.push(Rc::new(new)),
        }
        Self(parts)
    }
}

/// All the values of one search have the same types in the same order.
impl PartialEq for Kept {
    fn eq(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(own, other)| (**own).equals(&**other))
    }
}

impl Eq for Kept {}

impl Hash for Kept {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.iter().for_each(|part| (**part).feed(hasher));
    }
}

impl fmt::Display for Kept {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<_> = self.0.iter().map(|part| format!("{part:?}")).collect();
        f.write_str(&parts.join(", "))
    }
}
