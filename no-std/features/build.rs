//! Writes those scripts of the differential test for which these features give storage.

#[path = "../../tests/differential/generate.rs"]
mod generate;

use generate::Storage;

fn main() {
    let has_storage = cfg!(any(feature = "alloc", feature = "heapless"));
    generate::write_scripts(false, |storage| match storage {
        Storage::Nothing => true,
        Storage::Bounded | Storage::NoQueue => has_storage,
        Storage::Growing => false,
    });
}
