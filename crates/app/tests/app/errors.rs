//! What an app's mistakes print. A failed `main` prints its error with `Debug`.

use steadyframe::prelude::*;

use crate::rig::{self, Rig};

#[test]
fn an_error_in_main_is_a_sentence_with_its_line() {
    let (main, line) = (|| -> steadyframe::Result<_> { Ok(Model::load("nowhere.glb")?) }, line!());
    let printed = format!("{:?}", main().err().unwrap());
    let (sentence, place) = printed.split_once('\n').unwrap();
    assert!(
        sentence.starts_with("cannot load the model nowhere.glb: ") && sentence.ends_with("Check the path"),
        "{printed}"
    );
    assert!(place.contains(&format!("at {}:{line}:", file!())), "{printed}");
}

#[test]
fn an_error_in_a_callback_names_the_callbacks_line_through_any_type_of_main() {
    let mut app = rig::app();
    let gone = app.scene.spawn(());
    app.scene.despawn(gone).unwrap();
    let line = line!() + 1;
    app.on_update(move |app, _| Ok(app.scene.set_transform(gone, Transform::IDENTITY)?));
    let error = Rig::start(app).running.run().unwrap_err();
    for printed in [error.to_string(), format!("{error:?}"), format!("{:?}", steadyframe::AnyError::from(error))] {
        let (sentence, place) = printed.split_once('\n').unwrap();
        assert!(sentence.contains("is not in the scene") && sentence.contains("Scene::contains"), "{printed}");
        assert!(place.contains(&format!("at {}:{line}:", file!())) && !place.contains('\n'), "{printed}");
    }
}

#[test]
fn a_cause_that_an_error_does_not_quote_is_printed_too() {
    #[derive(Debug, thiserror::Error)]
    #[error("the level cannot be saved")]
    struct Save(#[source] std::io::Error);

    let error = steadyframe::AnyError::from(Save(std::io::Error::other("the disk is full")));
    assert!(format!("{error:?}").starts_with("the level cannot be saved: the disk is full\n") && error.is::<Save>());
}
