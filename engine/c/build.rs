//! Gives the shared library a name, so that a program looks for it on its search path, not where it lay when linked.

fn main() {
    let target = |key| std::env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    if target("VENDOR") == "apple" {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-install_name,@rpath/libhemiola.dylib");
    } else if target("FAMILY") == "unix" {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libhemiola.so");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
