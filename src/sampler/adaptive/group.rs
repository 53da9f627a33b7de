//! A set of inputs, and what is known of the gradient on it.

use std::ops::Sub;

/// A measurement this many standard errors from zero is not zero.
const SIGMAS: f64 = 4.0;

/// A group is taken to hold one input if several would mimic that less often than this.
const CHANCE_OF_MIMICRY: f64 = 1e-3;

/// A moment can tell members apart only if their positions span this much.
const LEAST_SPAN: f64 = 0.5;

/// Multiples of this, modulo 1, spread any run of neighbours evenly.
const GOLDEN_RATIO: f64 = 0.618_033_988_749_894_9;

/// A direction, as `(input, entry)` pairs.
pub(super) type Row = Vec<(usize, f64)>;

/// A slope and its standard error.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Slope {
    pub value: f64,
    pub error: f64,
}

impl Slope {
    pub fn times(self, factor: f64) -> Self {
        Self {
            value: self.value * factor,
            error: self.error * factor.abs(),
        }
    }

    pub fn is_zero(self) -> bool {
        self.value.abs() <= SIGMAS * self.error
    }
}

impl Sub for Slope {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self {
            value: self.value - other.value,
            error: self.error.hypot(other.error),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Member {
    pub input: usize,
    /// Random in sign and size, so that equal derivatives do not cancel.
    pub weight: f64,
    /// A label in `[-1, 1]` that differs within the group.
    pub position: f64,
}

/// With w the weights, t the positions and g the gradient, `sum` is the sum of w g over the
/// members and `moment` that of w t g. If one member alone has a derivative, `moment / sum` is its
/// position: two queries find it among thousands.
#[derive(Clone, Debug)]
pub(super) struct Group {
    pub members: Vec<Member>,
    pub sum: Slope,
    pub moment: Option<Slope>,
}

pub(super) fn sum_row(members: &[Member]) -> Row {
    members
        .iter()
        .map(|member| (member.input, member.weight))
        .collect()
}

/// Gives the members positions that are as far apart as they can be.
pub(super) fn spread_positions(members: &mut [Member]) {
    for (rank, member) in members.iter_mut().enumerate() {
        member.position = 2.0 * (rank as f64 * GOLDEN_RATIO).fract() - 1.0;
    }
}

impl Group {
    pub fn moment_row(&self) -> Row {
        self.members
            .iter()
            .map(|member| (member.input, member.weight * member.position))
            .collect()
    }

    /// The moment, if it follows from the sum alone.
    pub fn implied_moment(&self) -> Option<Slope> {
        match self.members[..] {
            [only] => Some(self.sum.times(only.position)),
            _ => self.sum.is_zero().then_some(Slope {
                value: 0.0,
                error: self.sum.error,
            }),
        }
    }

    /// Forgets an inherited moment whose positions have become too alike, so that a new one is taken.
    pub fn drop_blunt_moment(&mut self) {
        let positions = self.members.iter().map(|member| member.position);
        let (least, most) =
            positions.fold((1.0, -1.0), |(least, most), t| (t.min(least), t.max(most)));
        self.moment = self.moment.filter(|_| most - least >= LEAST_SPAN);
    }

    /// The derivative along each member that has one, if the measurements settle that.
    pub fn solve(&self) -> Option<Vec<(usize, Slope)>> {
        let entry = |member: &Member, sum: Slope| (member.input, sum.times(member.weight.recip()));
        match (&self.members[..], self.moment) {
            ([only], _) => Some(vec![entry(only, self.sum)]),
            ([a, b], Some(moment)) => {
                let part = |own: &Member, other: &Member| {
                    entry(
                        own,
                        (moment - self.sum.times(other.position))
                            .times((own.position - other.position).recip()),
                    )
                };
                Some(vec![part(a, b), part(b, a)])
            }
            _ => {
                let (centre, radius) = self.window()?;
                let mut near = self
                    .members
                    .iter()
                    .filter(|member| (member.position - centre).abs() <= radius);
                let (member, is_alone) = (near.next()?, near.next().is_none());
                let is_sure = radius * self.members.len() as f64 <= CHANCE_OF_MIMICRY;
                (is_alone && is_sure).then(|| vec![entry(member, self.sum)])
            }
        }
    }

    /// Where a lone member with a derivative would have its position, and within what radius.
    fn window(&self) -> Option<(f64, f64)> {
        let moment = self.moment?;
        let radius = SIGMAS * moment.error.hypot(self.sum.error) / self.sum.value.abs();
        Some((moment.value / self.sum.value, radius))
    }

    /// The members in `ways` parts, or in two if the moment points to a few of them. Parts are runs
    /// of neighbours, since inputs that matter often stand together.
    pub fn divide(&self, ways: usize) -> Vec<Vec<Member>> {
        let count = self.members.len();
        if let Some((centre, radius)) = self.window() {
            let (near, rest): (Vec<Member>, Vec<Member>) = self
                .members
                .iter()
                .partition(|member| (member.position - centre).abs() <= radius);
            if !near.is_empty() && 4 * near.len() <= count {
                return vec![near, rest];
            }
        }
        runs(&self.members, ways)
    }
}

/// `items` in up to `ways` runs of nearly equal length.
pub(super) fn runs<I: Clone>(items: &[I], ways: usize) -> Vec<Vec<I>> {
    let (count, ways) = (items.len(), ways.min(items.len()));
    (0..ways)
        .map(|part| items[part * count / ways..(part + 1) * count / ways].to_vec())
        .collect()
}
