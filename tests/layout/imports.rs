//! Reads the source, and works out which files each file imports.
//!
//! An import is a `use`, or a path in the code that begins with `crate`, `super` or a child module. One that
//! goes through a `pub use` counts for the file that defines the item. Unit tests import what they like.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use syn::visit::{self, Visit};
use syn::{Item, UseTree, Visibility};

/// A path from the crate's root, such as `["fs", "dir", "Dir"]`.
type ItemPath = Vec<String>;

/// By the path of each file below `src/`, the files that it imports.
pub type Imports = BTreeMap<String, BTreeSet<String>>;

/// One source file.
#[derive(Default)]
struct Module {
    file: String,
    /// Every path that it writes, as written.
    paths: Vec<ItemPath>,
    /// Those of its `pub use` lines. A glob ends in `*`.
    exports: Vec<ItemPath>,
    /// The names of its own items.
    items: BTreeSet<String>,
}

type Modules = BTreeMap<ItemPath, Module>;

pub fn read(src: &Path) -> Imports {
    let mut modules = Modules::new();
    read_folder(src, src, &mut modules);
    let imports_of = |(at, module): (&ItemPath, &Module)| {
        let paths = module.paths.iter();
        let files = paths
            .filter_map(|path| from_the_root(&modules, at, path))
            .map(|path| defining_file(&modules, &path))
            .filter(|file| *file != module.file);
        (module.file.clone(), files.collect())
    };
    modules.iter().map(imports_of).collect()
}

fn read_folder(src: &Path, folder: &Path, modules: &mut Modules) {
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        let file = path.strip_prefix(src).unwrap().to_str().unwrap();
        if path.is_dir() {
            read_folder(src, &path, modules);
        } else if let Some(stem) = file.strip_suffix(".rs").filter(|stem| *stem != "main") {
            let mut module = Module {
                file: file.into(),
                ..Module::default()
            };
            module.visit_file(&syn::parse_file(&std::fs::read_to_string(&path).unwrap()).unwrap());
            let names = stem
                .split('/')
                .filter(|name| !["mod", "lib"].contains(name));
            modules.insert(names.map(Into::into).collect(), module);
        }
    }
}

impl Visit<'_> for Module {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Mod(inner) if inner.ident == "tests" => return,
            Item::Use(line) => {
                let paths = flatten(&line.tree);
                if !matches!(line.vis, Visibility::Inherited) {
                    self.exports.extend(paths.clone());
                }
                return self.paths.extend(paths);
            }
            Item::Const(syn::ItemConst { ident, .. })
            | Item::Enum(syn::ItemEnum { ident, .. })
            | Item::Static(syn::ItemStatic { ident, .. })
            | Item::Struct(syn::ItemStruct { ident, .. })
            | Item::Trait(syn::ItemTrait { ident, .. })
            | Item::Type(syn::ItemType { ident, .. }) => self.items.extend([ident.to_string()]),
            Item::Fn(function) => self.items.extend([function.sig.ident.to_string()]),
            // `named_enum!` has the enum's name as its only bare word.
            Item::Macro(call) => {
                let words = call.mac.tokens.clone().into_iter();
                self.items.extend(words.map(|word| word.to_string()));
            }
            _ => {}
        }
        visit::visit_item(self, item);
    }

    /// `pub(super)` imports nothing.
    fn visit_visibility(&mut self, _: &Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            let names = path.segments.iter().map(|name| name.ident.to_string());
            self.paths.push(names.collect());
        }
        visit::visit_path(self, path);
    }
}

/// The paths that one `use` names.
fn flatten(tree: &UseTree) -> Vec<ItemPath> {
    match tree {
        UseTree::Path(path) => {
            let rests = flatten(&path.tree).into_iter();
            let whole = |rest| [vec![path.ident.to_string()], rest].concat();
            rests.map(whole).collect()
        }
        UseTree::Name(name) if name.ident == "self" => vec![vec![]],
        UseTree::Name(name) => vec![vec![name.ident.to_string()]],
        UseTree::Rename(name) => vec![vec![name.ident.to_string()]],
        UseTree::Glob(_) => vec![vec!["*".into()]],
        UseTree::Group(group) => group.items.iter().flat_map(flatten).collect(),
    }
}

/// `path`, as the module `at` writes it, from the crate's root. `None` if it leads to another crate.
fn from_the_root(modules: &Modules, at: &[String], path: &[String]) -> Option<ItemPath> {
    match path.first()?.as_str() {
        "crate" => Some(path[1..].into()),
        "super" => {
            let steps_up = path.iter().take_while(|name| *name == "super").count();
            Some([&at[..at.len() - steps_up], &path[steps_up..]].concat())
        }
        _ => modules
            .contains_key(&[at, &path[..1]].concat())
            .then(|| [at, path].concat()),
    }
}

fn defining_file(modules: &Modules, path: &[String]) -> String {
    let mut lengths = (0..=path.len()).rev();
    let length = lengths.find(|length| modules.contains_key(&path[..*length]));
    let (at, rest) = path.split_at(length.unwrap());
    let exports = modules[at].exports.iter();
    for export in exports.filter_map(|export| from_the_root(modules, at, export)) {
        let (exported, source) = export.split_last().unwrap();
        match rest.first() {
            Some(name) if name == exported => return defining_file(modules, &export),
            Some(name) if exported == "*" && modules[source].items.contains(name) => {
                return modules[source].file.clone();
            }
            _ => {}
        }
    }
    modules[at].file.clone()
}

/// The groups of files in which each imports each other, directly or not.
pub fn circles(imports: &Imports) -> BTreeSet<BTreeSet<&str>> {
    let reached_from = |start: &String| {
        let mut reached = BTreeSet::new();
        let mut pending = Vec::from_iter(&imports[start]);
        while let Some(file) = pending.pop() {
            if reached.insert(file.as_str()) {
                pending.extend(&imports[file]);
            }
        }
        reached
    };
    let reached = BTreeMap::from_iter(imports.keys().map(|file| (&**file, reached_from(file))));
    let circle_of = |file: &&str| {
        let others = reached[file].iter().copied();
        BTreeSet::from_iter(others.filter(|other| reached[other].contains(file)))
    };
    let circles = reached.keys().map(circle_of);
    circles.filter(|circle| !circle.is_empty()).collect()
}
