fsm_runtime::include_script!("wrong_type");

fn main() {}
