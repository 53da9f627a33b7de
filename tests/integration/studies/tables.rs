use ridgefn::study::{Experiment, Parameter, Study, Sweep};
use ridgefn::{Error, Result};

use super::score;

fn sweep(names: [&str; 2]) -> Result<Sweep> {
    Study::new(4).sweep(Parameter::new("step", [1e-8, 0.5]), |step| {
        let refusal = || Err(Error::invalid("x", "\"bad\"", "no\nmore"));
        Experiment::new(names, move |_| Ok(vec![Ok(score(step)), refusal()]))
    })
}

#[test]
fn the_table_is_aligned_and_names_cannot_break_it() -> Result<()> {
    let expected = "\
step  contender  error < 1e-3  95% interval   error  queries   time  faults
1e-8  疎ℓ1                4/4  0.51 to 1.00  1.0e-8        7  2.0ms       0
1e-8  a  [2Jb             0/4  0.00 to 0.49       -        -      -       4
 0.5  疎ℓ1                0/4  0.00 to 0.49  5.0e-1        7  2.0ms       0
 0.5  a  [2Jb             0/4  0.00 to 0.49       -        -      -       4
First fault of a  [2Jb: x is \"bad\", but no more";
    assert_eq!(sweep(["疎ℓ1", "a\n\x1b[2Jb"])?.to_string(), expected);
    Ok(())
}

#[cfg(feature = "csv")]
#[test]
fn csv_keeps_numbers_exact_and_names_as_text() -> Result<()> {
    let (sweep, folder) = (sweep(["a, \"b\"", "=1+1"])?, tempfile::tempdir().unwrap());
    let path = folder.path().join("sweep.csv");
    sweep.save_csv(&path)?;
    let records = csv::Reader::from_path(&path).unwrap().into_deserialize();
    let rows: Vec<std::collections::HashMap<String, String>> =
        records.map(Result::unwrap).collect();
    assert_eq!(rows.len(), 4);
    let number = |column: &str| rows[0][column].parse::<f64>().unwrap();
    let columns = [
        "step",
        "rate",
        "median_error",
        "median_queries",
        "median_seconds",
    ];
    assert_eq!(columns.map(number), [1e-8, 1.0, 1e-8, 7.0, 0.002]);
    assert_eq!(
        number("rate_low"),
        sweep.rows().next().unwrap().1.interval().0
    );
    assert_eq!(rows[0]["contender"], "a, \"b\"");
    assert_eq!(rows[1]["contender"], "'=1+1");
    assert_eq!((&*rows[1]["median_error"], &*rows[1]["faults"]), ("", "4"));
    crate::assert_error(
        sweep.save_csv(folder.path().join("no/such.csv")),
        "such.csv",
    );
    Ok(())
}
