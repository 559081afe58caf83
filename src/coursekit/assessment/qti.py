"""Write a quiz as a QTI 1.2 package for Canvas's Classic Quizzes.

A Canvas question takes one answer, so each number or part is a question group, whose items are its variants.
Canvas draws from each group independently, so every item repeats the whole prompt.
"""

import html
import io
import zipfile
from dataclasses import dataclass, field
from xml.etree import ElementTree as ET

from coursekit.assessment.quiz import Quiz, describe_part
from coursekit.assessment.xml_elements import create_element as element
from coursekit.assessment.xml_elements import format_number, serialize_xml
from coursekit.filesystem import compute_hash
from coursekit.publishing.export_files import CHECKSUM_LENGTH
from coursekit.questions.model import Part, PartType, Question
from coursekit.questions.tolerance import compute_tolerance

MIN_MAGNITUDE = 1e-4  # Canvas stores a smaller number or margin as zero
RESPONSE = "response1"
QUESTION_TYPES = {
    PartType.NUMERIC: "numerical_question",
    PartType.TRUE_FALSE: "true_false_question",
    PartType.SHORT_TEXT: "short_answer_question",
    PartType.SINGLE_CHOICE: "multiple_choice_question",
    PartType.MULTIPLE_CHOICE: "multiple_answers_question",
    PartType.WRITTEN: "essay_question",
}


@dataclass
class Response:
    """How an item is answered and scored."""

    widget: ET.Element
    condition: ET.Element | None = None  # that of a correct answer
    feedback: dict[str, str] = field(default_factory=dict)  # HTML, by the identifier of an option
    instruction: str = ""


def write_qti_zip(quiz: Quiz) -> bytes:
    """Return the zip that Canvas imports as a "QTI .zip file"."""
    identifier = "quiz" + compute_hash(quiz.name, quiz.title)
    groups = [
        _create_group(
            quiz, variants, part_index, field_index, f"{identifier}_{number}_{part_index}_{field_index}"
        )
        for number, variants in enumerate(quiz.questions, 1)
        for part_index, part in enumerate(variants[0].parts)
        for field_index in range(len(part.field_labels))
    ]
    assessment = element(
        "assessment", element("section", *groups, ident="root_section"), ident=identifier, title=quiz.title
    )
    settings = element(
        "quiz",
        element("title", quiz.title),
        element("description", ""),
        element("shuffle_answers", "false"),
        element("quiz_type", "assignment"),
        element("points_possible", format_number(sum(variants[0].points for variants in quiz.questions))),
        element("show_correct_answers", "false"),
        element("allowed_attempts", "1"),
        element("available", "false"),
        identifier=identifier,
        xmlns="http://canvas.instructure.com/xsd/cccv1p0",
    )
    images = {f"images/{name}": content for name, content in quiz.images.values()}
    files = {
        "imsmanifest.xml": serialize_xml(_create_manifest(identifier, list(images))),
        f"{identifier}/{identifier}.xml": serialize_xml(
            element("questestinterop", assessment, xmlns="http://www.imsglobal.org/xsd/ims_qtiasiv1p2")
        ),
        f"{identifier}/assessment_meta.xml": serialize_xml(settings),
    }
    package = io.BytesIO()
    with zipfile.ZipFile(package, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = b" " * CHECKSUM_LENGTH  # `write_exports` puts its checksum in this trailing comment
        for name, content in (files | images).items():
            archive.writestr(name, content)
    return package.getvalue()[:-CHECKSUM_LENGTH]


def _create_manifest(identifier: str, image_paths: list[str]) -> ET.Element:
    settings_path = f"{identifier}/assessment_meta.xml"
    resources = element(
        "resources",
        element(
            "resource",
            element("file", href=f"{identifier}/{identifier}.xml"),
            element("dependency", identifierref=f"{identifier}_meta"),
            identifier=identifier,
            type="imsqti_xmlv1p2",
        ),
        element(
            "resource",
            element("file", href=settings_path),
            identifier=f"{identifier}_meta",
            type="associatedcontent/imscc_xmlv1p1/learning-application-resource",
            href=settings_path,
        ),
        *(
            element(
                "resource",
                element("file", href=path),
                identifier=f"{identifier}_image{index}",
                type="webcontent",
                href=path,
            )
            for index, path in enumerate(image_paths)
        ),
    )
    metadata = element("metadata", element("schema", "IMS Content"), element("schemaversion", "1.1.3"))
    return element(
        "manifest",
        metadata,
        element("organizations"),
        resources,
        identifier=f"{identifier}_manifest",
        xmlns="http://www.imsglobal.org/xsd/imsccv1p1/imscp_v1p1",
    )


def _create_group(
    quiz: Quiz, variants: list[Question], part_index: int, field_index: int, identifier: str
) -> ET.Element:
    part = variants[0].parts[part_index]
    points = format_number(round(part.points / len(part.field_labels), 4))
    selection = element(
        "selection",
        element("selection_number", "1"),
        element("selection_extension", element("points_per_item", points)),
    )
    items = (
        _create_item(
            quiz, question, question.parts[part_index], field_index, f"{identifier}_v{number}", points
        )
        for number, question in enumerate(variants, 1)
    )
    return element(
        "section",
        element("selection_ordering", selection),
        *items,
        ident=identifier,
        title=part.field_labels[field_index],
    )


def _create_item(
    quiz: Quiz, question: Question, part: Part, field_index: int, identifier: str, points: str
) -> ET.Element:
    label = part.field_labels[field_index]
    response = _create_response(quiz, part, field_index, identifier)
    metadata = {"question_type": QUESTION_TYPES[part.type], "points_possible": points}
    fields = (
        element("qtimetadatafield", element("fieldlabel", name), element("fieldentry", value))
        for name, value in metadata.items()
    )
    feedback = {
        name: text
        for name, text in ({"general": quiz.get_solution(question)} | response.feedback).items()
        if text
    }
    conditions = [
        element(
            "respcondition",
            element("conditionvar", element("other") if name == "general" else _match(name)),
            element("displayfeedback", feedbacktype="Response", linkrefid=f"{name}_fb"),
            **{"continue": "Yes"},
        )
        for name in feedback
    ]
    if response.condition is not None:
        full_score = element("setvar", "100", action="Set", varname="SCORE")
        conditions.append(
            element(
                "respcondition", element("conditionvar", response.condition), full_score, **{"continue": "No"}
            )
        )
    outcomes = element(
        "outcomes", element("decvar", maxvalue="100", minvalue="0", varname="SCORE", vartype="Decimal")
    )
    prompt = quiz.get_prompt(question, [part]) + describe_part(question, label)
    prompt += response.instruction and f"<p><strong>{html.escape(response.instruction)}</strong></p>"
    return element(
        "item",
        element("itemmetadata", element("qtimetadata", *fields)),
        element("presentation", _create_material(quiz, prompt), response.widget),
        element("resprocessing", outcomes, *conditions),
        *(
            element("itemfeedback", element("flow_mat", _create_material(quiz, text)), ident=f"{name}_fb")
            for name, text in feedback.items()
        ),
        ident=identifier,
        title=label,
    )


def _create_response(quiz: Quiz, part: Part, field_index: int, identifier: str) -> Response:
    def create_text_box(**attributes: str) -> ET.Element:
        box = element("render_fib", element("response_label", ident="answer1"), **attributes)
        return element("response_str", box, ident=RESPONSE, rcardinality="Single")

    if part.type is PartType.WRITTEN:
        return Response(create_text_box())
    if part.expectation is None:
        to_html = quiz.html_by_markdown
        options = [
            (to_html[option.text], option.is_correct, to_html[option.reason]) for option in part.options
        ]
        return _create_choices(quiz, options, identifier, is_multiple=part.type is PartType.MULTIPLE_CHOICE)
    expected, mistakes, tolerance = part.expectation
    if part.type is PartType.TRUE_FALSE:
        feedback = {value: html.escape(text) for text, value in mistakes if isinstance(value, bool)}
        options = [(str(value), value == expected, feedback.get(value, "")) for value in (True, False)]
        return _create_choices(quiz, options, identifier, is_multiple=False)
    # Canvas gives full marks to every text or numeric condition, so a mistake can have none.
    if part.type is PartType.SHORT_TEXT:
        return Response(create_text_box(), _match(str(expected)))
    number = part.expected_numbers[field_index]
    margin = compute_tolerance(number, tolerance)
    scale = 1
    while 0 < margin * scale < MIN_MAGNITUDE:
        scale *= 1000
    number, margin = number * scale, margin * scale
    instruction = quiz.settings.translate("Multiply your answer by {factor} before you enter it.").format(
        factor=scale
    )
    limits = element(
        "and",
        element("vargte", format_number(number - margin), respident=RESPONSE),
        element("varlte", format_number(number + margin), respident=RESPONSE),
    )
    condition = element("or", _match(format_number(number)), limits)
    return Response(
        create_text_box(fibtype="Decimal"), condition, instruction=instruction if scale > 1 else ""
    )


def _create_choices(
    quiz: Quiz, options: list[tuple[str, bool, str]], identifier: str, *, is_multiple: bool
) -> Response:
    """Create a list of `options`, each given as its HTML, whether it is correct, and its feedback."""
    named = {f"{identifier}_{index}": option for index, option in enumerate(options)}
    labels = (
        element("response_label", _create_material(quiz, text), ident=name)
        for name, (text, _, _) in named.items()
    )
    widget = element(
        "response_lid",
        element("render_choice", *labels),
        ident=RESPONSE,
        rcardinality="Multiple" if is_multiple else "Single",
    )
    if is_multiple:
        condition = element(
            "and",
            *(
                _match(name) if is_correct else element("not", _match(name))
                for name, (_, is_correct, _) in named.items()
            ),
        )
    else:
        condition = next(_match(name) for name, (_, is_correct, _) in named.items() if is_correct)
    return Response(widget, condition, {name: feedback for name, (_, _, feedback) in named.items()})


def _match(value: str) -> ET.Element:
    return element("varequal", value, respident=RESPONSE)


def _create_material(quiz: Quiz, content: str) -> ET.Element:
    content, _ = quiz.link_images(content, "%24IMS-CC-FILEBASE%24/images/")
    return element("material", element("mattext", content, texttype="text/html"))
