//! How two series vary together.

use super::{average, dot, fail};
use crate::error::Res;
use crate::library::math::floats;
use crate::library::record::Layout;
use crate::value::Args;
use crate::vm::Vm;

static LINE: Layout = Layout { name: "LinearRegression", fields: &["slope", "intercept"] };

fn series(vm: &mut Vm, args: Args, name: &str) -> Res<(Vec<f64>, Vec<f64>)> {
    match (floats(vm, &args[0])?, floats(vm, &args[1])?) {
        (x, y) if x.len() != y.len() => {
            fail(format!("{name} requires that both inputs have same number of data points"))
        }
        (x, _) if x.len() < 2 => fail(format!("{name} requires at least two data points")),
        both => Ok(both),
    }
}

/// Takes the mean from each number, and gives it.
fn centre(numbers: &mut [f64]) -> Res<f64> {
    let mean = average(numbers)?;
    numbers.iter_mut().for_each(|number| *number -= mean);
    Ok(mean)
}

pub fn covariance(vm: &mut Vm, args: Args) -> Res {
    let (mut x, mut y) = series(vm, args, "covariance")?;
    centre(&mut x).and(centre(&mut y))?;
    Ok((dot(&x, &y)? / (x.len() - 1) as f64).into())
}

pub fn correlation(vm: &mut Vm, args: Args) -> Res {
    let (mut x, mut y) = series(vm, args, "correlation")?;
    centre(&mut x).and(centre(&mut y))?;
    match (dot(&x, &x)? * dot(&y, &y)?).sqrt() {
        0.0 => fail("at least one of the inputs is constant"),
        scale => Ok((dot(&x, &y)? / scale).into()),
    }
}

pub fn linear_regression(vm: &mut Vm, args: Args) -> Res {
    let ((mut x, mut y), proportional) =
        (series(vm, args, "linear regression")?, vm.flag(args.keyword("proportional"))?);
    let (mean_x, mean_y) = if proportional { (0.0, 0.0) } else { (centre(&mut x)?, centre(&mut y)?) };
    let slope = match dot(&x, &x)? {
        0.0 => return fail("x is constant"),
        spread => dot(&x, &y)? / spread,
    };
    Ok(LINE.tuple(vm, vec![slope.into(), (mean_y - slope * mean_x).into()]))
}
