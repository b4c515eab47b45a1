//! Running some code once for each way in which its choices can go.

#[derive(Default)]
pub(super) struct Odometer {
    /// For each choice of this run, the option taken and how many there are.
    digits: Vec<(usize, usize)>,
    next: usize,
}

impl Odometer {
    /// One of `count` options.
    pub fn choose(&mut self, count: usize) -> usize {
        if self.next == self.digits.len() {
            self.digits.push((0, count));
        }
        self.next += 1;
        self.digits[self.next - 1].0
    }

    /// Prepares the next run, if one is left.
    pub fn turn(&mut self) -> bool {
        self.next = 0;
        while let Some((taken, count)) = self.digits.pop() {
            if taken + 1 < count {
                self.digits.push((taken + 1, count));
                return true;
            }
        }
        false
    }
}
