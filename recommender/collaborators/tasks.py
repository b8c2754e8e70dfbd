"""Background jobs of collaborator matching. `matching` imports numpy, so each task imports it when it runs."""

from datetime import timedelta

from jobs.queue import QUICK_QUEUE, SLOW_QUEUE, ProgressCallback, job


@job(name="recommender.find_collaborators", queue=QUICK_QUEUE)
def find_collaborators(progress: ProgressCallback, person_id: int) -> None:
    from recommender.collaborators.matching import update_user_suggestions

    needs_full_update = update_user_suggestions(person_id)
    if needs_full_update:
        find_collaborators_for_everyone.enqueue()


@job(name="recommender.find_collaborators_for_everyone", queue=SLOW_QUEUE, interval=timedelta(days=1))
def find_collaborators_for_everyone(progress: ProgressCallback) -> None:
    from recommender.collaborators.matching import update_all_suggestions
    from recommender.collaborators.user_embeddings import is_everyone_matched

    if not is_everyone_matched():
        update_all_suggestions(progress)


@job(name="recommender.encode_expertise", queue=SLOW_QUEUE, interval=timedelta(hours=6))
def encode_expertise(progress: ProgressCallback) -> None:
    from recommender.collaborators.expertise import update_vectors

    update_vectors(progress)


@job(name="recommender.mail_introduction", queue=SLOW_QUEUE)
def mail_introduction(progress: ProgressCallback, contact_id: int) -> None:
    from recommender.collaborators.introduction_mail import send_introduction_mail

    send_introduction_mail(contact_id)
