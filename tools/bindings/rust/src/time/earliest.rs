// SPDX-License-Identifier: MIT
//! The earliest of a delay queue's deadlines, kept in a tournament tree.
//!
//! An update goes up the tree only while it changes a minimum, which is usually a level or two.

/// A deadline, and the index of the entry that has it.
pub(super) type Rank = (i64, u32);

/// The rank of an index with no entry.
pub(super) const VACANT: Rank = (i64::MAX, u32::MAX);

/// Node 1 is the root, and node `n` holds the lesser of nodes `2n` and `2n + 1`. The second half of
/// the nodes are the leaves.
#[derive(Default)]
pub(super) struct Earliest(Vec<Rank>);

impl Earliest {
    pub fn index(&self) -> Option<u32> {
        self.0.get(1).filter(|&&root| root != VACANT).map(|at| at.1)
    }

    #[inline]
    pub fn set(&mut self, leaf: usize, mut rank: Rank) {
        if leaf >= self.0.len() / 2 {
            self.resize(leaf + 1);
        }
        let mut node = self.0.len() / 2 + leaf;
        while node > 0 && self.0[node] != rank {
            self.0[node] = rank;
            rank = rank.min(self.0[node ^ 1]);
            node /= 2;
        }
    }

    /// Make room for just `leaves`. Any that are dropped must be vacant.
    #[cold]
    pub fn resize(&mut self, leaves: usize) {
        let leaves = leaves.next_power_of_two();
        let mut nodes = Vec::with_capacity(2 * leaves);
        nodes.resize(leaves, VACANT);
        nodes.extend(self.0[self.0.len() / 2..].iter().take(leaves));
        nodes.resize(2 * leaves, VACANT);
        for node in (1..leaves).rev() {
            nodes[node] = nodes[2 * node].min(nodes[2 * node + 1]);
        }
        self.0 = nodes;
    }
}
