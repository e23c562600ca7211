//! A filesystem in memory, with owners, births and links.

use crate::fs::{Links, Stat};
use crate::model::{FileId, Time};
use rustix::fs::FileType;
use std::collections::BTreeMap;
use std::io::{self, ErrorKind};

#[derive(Clone)]
pub struct Node {
    pub stat: Stat,
    pub body: Body,
    /// It can be looked at, but not opened or entered.
    pub is_unreadable: bool,
    pub attributes: BTreeMap<String, Vec<u8>>,
}

#[derive(Clone)]
pub enum Body {
    Dir(BTreeMap<String, Node>),
    File(Vec<u8>),
    /// A symbolic link, with its absolute target.
    Link(String),
}

#[derive(Clone)]
pub struct Tree {
    root: Node,
    last_inode: u64,
    pub has_birth_times: bool,
}

fn names(path: &str) -> impl Iterator<Item = &str> {
    path.split('/')
        .filter(|name| !name.is_empty() && *name != ".")
}

impl Default for Tree {
    fn default() -> Self {
        Self {
            root: Node::new(1, Body::Dir(BTreeMap::new()), 0, Time(0), true),
            last_inode: 1,
            has_birth_times: true,
        }
    }
}

impl Node {
    fn new(inode: u64, body: Body, uid: u32, now: Time, has_birth: bool) -> Self {
        let mode = match body {
            Body::Dir(_) => FileType::Directory.as_raw_mode() | 0o755,
            Body::File(_) => FileType::RegularFile.as_raw_mode() | 0o644,
            Body::Link(_) => FileType::Symlink.as_raw_mode() | 0o777,
        };
        let (id, birth) = (FileId { dev: 1, ino: inode }, has_birth.then_some(now));
        Self {
            stat: Stat {
                id,
                mode,
                uid,
                links: 1,
                size: 0,
                allocated: 4096,
                atime: now,
                mtime: now,
                ctime: now,
                birth,
            },
            body,
            is_unreadable: false,
            attributes: BTreeMap::new(),
        }
    }

    pub fn children(&self) -> impl Iterator<Item = (&String, &Node)> {
        let children = if let Body::Dir(children) = &self.body {
            Some(children)
        } else {
            None
        };
        children.into_iter().flatten()
    }
}

impl Tree {
    /// The node at `path`, and its path without links.
    pub fn find(&self, path: &str, links: Links) -> io::Result<(&Node, String)> {
        let (mut node, mut real) = (&self.root, String::new());
        let mut rest = names(path).peekable();
        while let Some(name) = rest.next() {
            let Body::Dir(children) = &node.body else {
                return Err(ErrorKind::NotADirectory.into());
            };
            if node.is_unreadable {
                return Err(ErrorKind::PermissionDenied.into());
            }
            node = children.get(name).ok_or(ErrorKind::NotFound)?;
            real.extend(["/", name]);
            match &node.body {
                Body::Link(target) if links == Links::Follow || rest.peek().is_some() => {
                    (node, real) = self.find(target, Links::Follow)?
                }
                _ => {}
            }
        }
        Ok((node, real))
    }

    pub fn get(&self, path: &str) -> Option<&Node> {
        self.find(path, Links::Follow).ok().map(|(node, _)| node)
    }

    pub fn get_mut(&mut self, path: &str) -> Option<&mut Node> {
        let (_, real) = self.find(path, Links::Follow).ok()?;
        names(&real).try_fold(&mut self.root, |node, name| match &mut node.body {
            Body::Dir(children) => children.get_mut(name),
            _ => None,
        })
    }

    fn folder_of<'p>(&mut self, path: &'p str) -> Option<(&mut BTreeMap<String, Node>, &'p str)> {
        let (folder, name) = path.rsplit_once('/')?;
        match &mut self.get_mut(folder)?.body {
            Body::Dir(children) => Some((children, name)),
            _ => None,
        }
    }

    /// Makes `path`, and the folders above it that are missing. What is there already stays.
    pub fn make(&mut self, path: &str, body: Body, uid: u32, now: Time) {
        if self.find(path, Links::Refuse).is_ok() {
            return;
        }
        self.make(
            path.rsplit_once('/').map_or("", |(folder, _)| folder),
            Body::Dir(BTreeMap::new()),
            uid,
            now,
        );
        self.last_inode += 1;
        let node = Node::new(self.last_inode, body, uid, now, self.has_birth_times);
        self.put(path, node);
    }

    pub fn put(&mut self, path: &str, node: Node) {
        if let Some((folder, name)) = self.folder_of(path) {
            folder.insert(name.into(), node);
        }
    }

    pub fn take(&mut self, path: &str) -> Option<Node> {
        let (folder, name) = self.folder_of(path)?;
        folder.remove(name)
    }

    /// Gives a tree new inodes and births, as `cp -a` does.
    pub fn renew(&mut self, node: &mut Node, now: Time) {
        self.last_inode += 1;
        node.stat.id.ino = self.last_inode;
        (node.stat.birth, node.stat.ctime) = (self.has_birth_times.then_some(now), now);
        if let Body::Dir(children) = &mut node.body {
            children
                .values_mut()
                .for_each(|child| self.renew(child, now));
        }
    }
}
